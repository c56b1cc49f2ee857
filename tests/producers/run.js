// Installs the agents, which needs the network, and then runs the suite without it.
import { fileURLToPath } from "node:url";
import { install } from "./install.js";
import { runOffline } from "./isolation.js";
import { readOptions } from "./options.js";

install(readOptions().newest);
const suite = fileURLToPath(new URL("suite.js", import.meta.url));
process.exitCode = runOffline([process.execPath, suite, ...process.argv.slice(2)]);
