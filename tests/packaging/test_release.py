"""Installs the wheel in `dist` as users and CI jobs do: by pip, from its archive, and by the action.

The release is served on loopback. `.ci/run` builds the wheel first.
"""

import functools
import hashlib
import http.server
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import tomllib
import unittest
from pathlib import Path

import yaml

PROJECT = Path(__file__).resolve().parents[2]
VERSION = tomllib.loads((PROJECT / "Cargo.toml").read_text())["package"]["version"]
ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
ARCH, RUNNER_ARCH = {"x86_64": ("x86_64", "X64"), "aarch64": ("aarch64", "ARM64")}[platform.machine()]
TARGET = f"{ARCH}-unknown-linux-gnu"
FAILED = PROJECT / "samples/claude-code/tall-screenshot.jsonl"
HEALTHY = PROJECT / "samples/agentfootprint/healthy.json"
# Neither Rust nor an installed turnscribe is on this PATH.
BARE = {"PATH": "/usr/bin:/bin"}
RELEASE = f"some/repository/releases/download/v{VERSION}"


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def setUpModule():
    global served, server_url, wheel
    served = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    (served / RELEASE).mkdir(parents=True)
    [built] = (PROJECT / "dist").glob("*.whl")
    wheel = shutil.copy(built, served / RELEASE)
    subprocess.run([sys.executable, PROJECT / "packaging/archive.py", wheel, TARGET], check=True)
    handler = functools.partial(QuietHandler, directory=served)
    server = unittest.enterModuleContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    unittest.addModuleCleanup(server.shutdown)
    server_url = f"http://127.0.0.1:{server.server_port}"


class InEmptyFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_here(self, *command, **variables):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(command, cwd=self.folder, env=BARE | variables, **output)

    def succeed(self, *command, **variables):
        run = self.run_here(*command, **variables)
        self.assertEqual(run.returncode, 0, run.stdout)
        return run.stdout


class Install(InEmptyFolder):
    def assert_installed(self, prefix):
        program = self.folder / prefix / "bin/turnscribe"
        self.assertEqual(self.succeed(program, "--version"), f"turnscribe {VERSION}\n")
        self.succeed(PROJECT / "packaging/smoke.sh", program)
        for name, command in [
            ("man/man1/turnscribe.1", ["man"]),
            ("zsh/site-functions/_turnscribe", ["completions", "zsh"]),
        ]:
            saved = (self.folder / prefix / "share" / name).read_text()
            self.assertEqual(saved, self.succeed(program, *command))

    def test_the_wheel_works_in_an_empty_environment(self):
        self.succeed(sys.executable, "-m", "venv", "empty")
        self.succeed("empty/bin/pip", "install", "--no-index", "--disable-pip-version-check", wheel)
        self.assert_installed("empty")

    def test_the_archive_unpacks_into_a_prefix(self):
        archive = served / RELEASE / f"turnscribe-{TARGET}.tar.gz"
        self.succeed("tar", "-xzf", archive, "--strip-components=1", "--one-top-level=local")
        self.assert_installed("local")

    def test_the_manuals_gitlab_job_reports_a_failed_agent(self):
        blocks = re.findall(r"```yaml\n(.*?)```", (PROJECT / "docs/sharing.md").read_text(), re.S)
        [text] = [block for block in blocks if "after_script" in block]
        job = yaml.safe_load(text.replace("x86_64", ARCH))["agent"]
        variables = job["variables"] | {"TURNSCRIBE_RELEASE": f"{server_url}/{RELEASE}"}
        shutil.copy(FAILED, self.folder / "agent.jsonl")
        for stage in ["before_script", "after_script"]:
            self.succeed("sh", "-ec", "\n".join(job[stage]), **variables)
        self.assertIn("<failure", (self.folder / job["artifacts"]["reports"]["junit"]).read_text())


class Action(InEmptyFolder):
    def run_action(self, inputs, **variables):
        """Runs the shell steps as a runner would, up to the first that fails, and returns the last."""
        inputs = {name: it.get("default") for name, it in ACTION["inputs"].items()} | inputs
        context = {f"inputs.{name}": value for name, value in inputs.items()} | {
            "github.server_url": server_url,
            "github.action_repository || github.repository": "some/repository",
        }
        runner = Path(self.enterContext(tempfile.TemporaryDirectory()))
        files = {name: runner / name for name in ["GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"]}
        for file in files.values():
            file.touch()
        given = {"GITHUB_ACTIONS": "true", "GITHUB_ACTION_PATH": PROJECT, "RUNNER_TEMP": runner}
        given |= {"RUNNER_OS": "Linux", "RUNNER_ARCH": RUNNER_ARCH} | files | variables
        for step in (step for step in ACTION["runs"]["steps"] if "run" in step):
            self.assertNotIn("${{", step["run"])
            own = {
                name: re.sub(r"\$\{\{ (.*?) }}", lambda found: context[found[1]], value)
                for name, value in step["env"].items()
            }
            path = os.pathsep.join([*files["GITHUB_PATH"].read_text().splitlines(), BARE["PATH"]])
            run = self.run_here("bash", "-eo", "pipefail", "-c", step["run"], PATH=path, **given, **own)
            if run.returncode != 0:
                break
        outputs = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
        run.report = Path(outputs["folder"]) if outputs else None
        run.summary = files["GITHUB_STEP_SUMMARY"].read_text()
        return run

    def test_a_failed_run_is_reported_and_fails_the_step_only_on_request(self):
        for fail_on, code in [("", 0), ("error", 1)]:
            run = self.run_action({"path": str(FAILED), "fail-on": fail_on})
            self.assertEqual(run.returncode, code, run.stdout)
            self.assertIn("::error", run.stdout)
            self.assertIn("image dimensions", run.summary)
            self.assertIn("image dimensions", (run.report / "report.html").read_text())

    def test_each_line_is_one_path_or_pattern_and_stays_text(self):
        names = ["logs/a b.json", "logs/c.json", "--quiet", "$(touch made); `touch made`"]
        (self.folder / "logs").mkdir()
        for name in names:
            shutil.copy(HEALTHY, self.folder / name)
        paths = f"logs/*.json\r\n\n{names[2]}\n{names[3]}\n"
        run = self.run_action({"path": paths, "args": "--redact-key\n*\n--redact-key=a b"})
        self.assertEqual(run.returncode, 0, run.stdout)
        manifest = yaml.safe_load((run.report / "manifest.json").read_text())
        self.assertEqual([it["path"] for it in manifest["inputs"]], names)
        self.assertFalse((self.folder / "made").exists())

    def test_a_missing_recording_still_gets_a_report_and_a_wrong_input_none(self):
        run = self.run_action({"path": "agent.jsonl"})
        self.assertEqual(run.returncode, 3, run.stdout)
        self.assertIn("no-recording", (run.report / "junit.xml").read_text())
        run = self.run_action({"path": str(HEALTHY), "fail-on": "error --quiet"})
        self.assertEqual((run.returncode, run.report), (2, None))

    def test_a_release_that_is_missing_or_altered_is_not_installed(self):
        mirror = shutil.copytree(served / RELEASE, served / "mirror")
        (mirror / f"turnscribe-{TARGET}.tar.gz.sha256").write_text(hashlib.sha256().hexdigest())
        for inputs, variables, said in [
            ({"download-url": f"{server_url}/mirror/"}, {}, "does not match its checksum"),
            ({"download-url": f"{server_url}/absent"}, {}, "Cannot download"),
            ({}, {"RUNNER_ARCH": "X86"}, "no build for Linux on X86"),
        ]:
            run = self.run_action({"path": str(HEALTHY)} | inputs, **variables)
            self.assertEqual((run.returncode, run.report), (1, None))
            self.assertIn(said, run.stdout)


if __name__ == "__main__":
    unittest.main()
