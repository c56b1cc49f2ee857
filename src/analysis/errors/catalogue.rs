//! The errors that we know by their provider's fixed wording or code.
//!
//! The first entry with a wording that fits is taken, before any code or status is looked at. So list
//! a wording here only if it can mean nothing else, and put a looser one into `general`.

use super::entry::HistoryFlaw::*;
use super::entry::{Entry, entry, plain};
use crate::model::Category::*;
use crate::model::Retry::*;
use crate::model::Side::{Agent, Provider, Setup};
use crate::model::ending_codes::{
    COST_LIMITS, NOT_AUTHORIZED, REFUSED_BY_EVIDENCE, SCHEMA_BROKEN_BY_MIDDLEWARE, SCHEMA_UNMET,
};

#[rustfmt::skip]
pub(super) const CATALOGUE: &[Entry] = &[
    // Credit and spending caps.
    entry(OutOfCredit, Setup, No, "Buy credit. If a subscription should pay for this, unset the API key that takes its place.")
        .says(&["credit balance is too low"]).codes(&["billing_error"]),
    entry(OutOfCredit, Setup, AtReset, "The account's own spending cap was reached. Lift it in the provider's console.")
        .says(&["reached your specified API usage limits", "reached your specified workspace API usage limits", "billing hard limit"]),
    entry(OutOfCredit, Setup, AtReset, "The extra usage that was bought is spent. Buy more, or go on after the reset.")
        .says(&["out of extra usage"]),
    entry(OutOfCredit, Setup, No, "The balance does not cover the largest answer that was allowed. Buy credit, or lower max_tokens.")
        .says(&["requires more credits", "can only afford"]),
    entry(OutOfCredit, Setup, No, "The key is valid, but has spent what it may. Lift its cap.")
        .says(&["Key limit exceeded", "Budget has been exceeded", "ExceededBudget"]),
    plain(OutOfCredit)
        .says(&["insufficient_quota", "Quota exceeded. Check your plan", "out of credits"]),

    // Rate limits, some of which sound like a full context window.
    entry(RateLimited, Provider, No, "This one request is larger than a whole minute's allowance. Send less, or get a higher tier.")
        .says(&["Request too large for ~ tokens per min|tokens per minute|TPM", "Request too large for model"]),
    entry(RateLimited, Provider, AtReset, "The allowance for the day is used up. Go on tomorrow, or have the quota raised.")
        .says(&["tokens per day", "requests per day"]),
    entry(RateLimited, Provider, Later, "This limits tokens in a span of time, not the size of the history. Back off and retry.")
        .says(&["Too many tokens, please wait", "exceeded token rate limit"]),
    entry(RateLimited, Provider, Later, "The provider is slowing everyone down, whatever the account's own limits. Back off and retry.")
        .says(&["temporarily limiting requests"]),
    entry(RateLimited, Provider, Later, "The route's shared limit is full. Retry later, or use a paid route or a key of your own.")
        .says(&["temporarily rate-limited upstream"]),
    entry(RateLimited, Provider, AtReset, "The plan's allowance is used up. Go on after its reset, or switch to another model or plan.")
        .says(&["hit your limit|hit your usage limit|hit your session limit|hit your weekly limit", "usage limit reached", "hour limit reached"])
        .codes(&["usage_limit_exceeded"]),
    plain(RateLimited)
        .says(&["Rate limit reached for"]).codes(&["rate_limit", "QUOTA_EXCEEDED", "MANAGED_SPEND_CAP"]),

    // A request that is too large.
    entry(ContextOverflow, Setup, No, "A proxy refused the request's size before the model saw it. Raise its limit, such as nginx's client_max_body_size.")
        .says(&["Request Entity Too Large ~ nginx|openresty|html|title"]),
    entry(ContextOverflow, Agent, No, "The request has too many bytes, which mostly comes from images and PDFs. Take them out of the history.")
        .says(&["Request too large (max", "Request exceeds the maximum size"]).codes(&["request_too_large"]).in_history(Size),
    entry(ContextOverflow, Agent, No, "The history leaves no room for the largest answer that was allowed. Shorten it, or lower max_tokens.")
        .says(&["exceed context limit"]).in_history(Size),
    entry(ContextOverflow, Agent, No, "Something fills the window again after each compaction. Read big files in pieces, and offer fewer tools.")
        .says(&["Autocompact is thrashing"]).in_history(Size),
    entry(ContextOverflow, Agent, No, "The history is too long even to be compacted. Rewind some messages first.")
        .says(&["Conversation too long"]).in_history(Size),
    entry(ContextOverflow, Agent, No, "Shorten the history, or start the server with a larger context, such as vLLM's --max-model-len.")
        .says(&["longer than the maximum model length", "exceeds the available context size"]).in_history(Size),
    entry(ContextOverflow, Agent, No, "Compact the history or rewind to before its largest result, and limit how much a tool may return.")
        .says(&[
            "prompt is too long", "maximum context length", "context_length_exceeded", "exceeds the context window",
            "exceeds model context window", "ran out of room", "exceeds the maximum number of tokens allowed",
            "Input is too long for", "reduce the length of the messages", "input tokens exceed the configured limit",
        ])
        .codes(&["prompt_too_long"]).in_history(Size),

    // Something in the saved history, which is sent again with every request.
    entry(InvalidRequest, Agent, No, "A call in the history has no result. Add one for it, or rewind to before the call.")
        .says(&[
            "ids were found without tool_result", "tool use concurrency issues", "must be followed by tool messages",
            "No tool output found for", "Expected toolResult blocks", "number of function response parts",
        ])
        .in_history(Pairing),
    entry(InvalidRequest, Agent, No, "A result in the history has lost its call. When trimming, keep or remove both.")
        .says(&["unexpected tool_use_id", "No tool call found for", "must be a response to a preceding message|must be a response to a preceeding message"])
        .in_history(Pairing),
    entry(InvalidRequest, Agent, No, "The history has a thinking block from another model, account or gateway. Strip such blocks, or begin a new session.")
        .says(&["Invalid signature in thinking", "thinking.signature: Field required", "invalid_encrypted_content", "encrypted content ~ could not be verified"])
        .in_history(ForeignReasoning),
    entry(InvalidRequest, Agent, No, "The client changed or dropped a thinking block. It must send them back exactly as they came.")
        .says(&["blocks in the latest assistant message cannot be modified", "Expected thinking or redacted_thinking", "reasoning_content ~ missing|must be passed back"])
        .in_history(AlteredReasoning),
    entry(InvalidRequest, Agent, No, "A reasoning item was parted from the item that it belongs to. Send both, or neither.")
        .says(&["provided without its required"]).in_history(AlteredReasoning),
    entry(InvalidRequest, Agent, No, "The client or a gateway drops the signature that comes with each call. Update it.")
        .says(&["missing a thought_signature"]).in_history(AlteredReasoning),
    entry(InvalidRequest, Agent, No, "The history has a message with no text. Remove it, or rewind to before it.")
        .says(&["text content blocks must be non-empty|text content blocks must contain non-whitespace", "must have non-empty content", "ContentBlock object ~ is blank"])
        .in_history(EmptyText),
    entry(InvalidRequest, Agent, No, "The history has an image that the provider does not take. Rewind to before it, and scale or convert it.")
        .says(&[
            "image exceeds ~ MB maximum", "image dimensions exceed", "exceeds the dimension limit", "Could not process image",
            "Image was too large", "Image does not match the provided media type",
        ])
        .codes(&["image_error"]).in_history(Image),
    entry(InvalidRequest, Agent, No, "A text in the history was cut in the middle of a character. Rewind to before it.")
        .says(&["no low surrogate|no high surrogate"]).in_history(Malformed),

    // The model, the tools and the parameters.
    entry(InvalidRequest, Setup, No, "Two tools have one name. Switch off one of the servers or plugins that offer it.")
        .says(&["Tool names must be unique"]),
    entry(InvalidRequest, Setup, No, "A ChatGPT sign-in covers only some models. Pick one of those, or pay with an API key.")
        .says(&["not supported when using Codex with a ChatGPT account"]),
    entry(InvalidRequest, Setup, No, "Bedrock serves this model only through an inference profile. Put us., eu. or global. before its id.")
        .says(&["on-demand throughput isn't supported"]),
    entry(InvalidRequest, Setup, No, "Azure wants the name of a deployment in place of the model's, at that deployment's own endpoint.")
        .says(&["DeploymentNotFound", "deployment for this resource does not exist"]),
    entry(InvalidRequest, Setup, No, "The server does not have this model. Check its tag, and pull it.")
        .says(&["try pulling it first"]),
    entry(InvalidRequest, Setup, No, "Restart vLLM with --enable-auto-tool-choice and a --tool-call-parser for the model.")
        .says(&["requires --enable-auto-tool-choice"]),
    entry(InvalidRequest, Setup, No, "This model or route cannot call tools. Pick one that can.")
        .says(&["No endpoints found that support tool use", "does not support tools"]),
    entry(InvalidRequest, Setup, No, "Check the model's name. It may be mistyped, retired, or not open to this account.")
        .says(&["not_found_error ~ model", "issue with the selected model", "does not exist or you do not have access", "is not found for API version"])
        .codes(&["model_not_found"]),
    entry(InvalidRequest, Agent, No, "This model does not take the parameter that the error names. Leave it out, or use its new name.")
        .says(&["Unsupported parameter"]),
    entry(InvalidRequest, Agent, No, "Correct the JSON schema of the tool that the error names, or stop offering that tool.")
        .says(&["Invalid schema for function", "input_schema: JSON schema is invalid"]),

    // Credentials.
    entry(AuthFailed, Setup, No, "Log in again. A refresh token can be used only once, so each machine needs a login of its own.")
        .says(&["token could not be refreshed", "refresh token was already used"]),
    entry(AuthFailed, Setup, No, "The login has expired. Log in again, or make a new token for the job.")
        .says(&["OAuth token has expired"]),
    entry(AuthFailed, Setup, No, "Log in, or give the job a key or a token.")
        .says(&["Not logged in", "Missing bearer or basic authentication"]).codes(&["AUTH_REQUIRED", "acpx_auth_required"]),
    entry(AuthFailed, Setup, No, "Set the variable that the error names to the provider's key.")
        .says(&["Missing environment variable"]),
    entry(AuthFailed, Setup, No, "The key was rejected. Check that it belongs to this endpoint, and that no old one in the environment overrides it.")
        .says(&["invalid x-api-key", "Incorrect API key provided", "API key not valid", "invalid subscription key"]),
    entry(AuthFailed, Setup, No, "This model needs a verified organization. Have it verified, or ask without streaming.")
        .says(&["organization must be verified"]),
    entry(AuthFailed, Setup, No, "The provider does not serve the region that the request comes from. Use an endpoint that does.")
        .says(&["User location is not supported", "unsupported_country_region_territory"]),
    entry(AuthFailed, Setup, No, "The AWS credentials have expired. Get new ones.")
        .says(&["ExpiredTokenException", "security token included in the request is expired"]),
    entry(AuthFailed, Setup, No, "Allow the AWS role to invoke this model in this region.")
        .says(&["AccessDeniedException"]),
    entry(AuthFailed, Setup, No, "Have the user authorize the service that the tool needs, and run again.")
        .codes(&[NOT_AUTHORIZED]),
    plain(AuthFailed).codes(&[
        "authentication_failed", "oauth_org_not_allowed", "account_on_hold", "verification_required",
        "cloud_credential_error", "unauthorized", "UNAUTHORIZED", "FORBIDDEN",
    ]),

    // Filters.
    entry(ContentRefusal, Provider, No, "The filter stopped the answer, as it does when a model recites a licence or another known text. Let a tool copy that text.")
        .says(&["Output blocked by content filtering policy"]),
    entry(ContentRefusal, Provider, No, "Reword the request, or give the Azure deployment a less strict filter.")
        .says(&["content management policy"]),
    plain(ContentRefusal)
        .says(&["appears to violate our Usage Policy", "flagged as potentially violating", "possible cybersecurity risk"])
        .codes(&["bio_policy", "cyber_policy", "misalignment_policy_violation"]),

    // The output limit.
    entry(OutputTruncated, Setup, No, "Raise the output limit with CLAUDE_CODE_MAX_OUTPUT_TOKENS, or have big files written in pieces.")
        .says(&["output token maximum"]),
    entry(OutputTruncated, Setup, No, "The output limit fell inside a call's arguments. Raise it, or have the work done in smaller calls.")
        .says(&["exceeded while generating a tool call", "IncompleteToolCall"]),

    // The provider's servers.
    entry(ProviderError, Setup, No, "The model does not fit into this machine's memory. Free some, or choose a smaller model or context.")
        .says(&["requires more system memory", "CUDA out of memory|cudaMalloc failed"]),
    entry(ProviderError, Provider, Later, "The provider is overloaded, which has nothing to do with the account's limits. Retry later, or with another model.")
        .says(&["overloaded_error", "model is overloaded", "model is at capacity", "experiencing high demand", "Bedrock is unable to process"])
        .codes(&["overloaded", "server_overloaded", "policy_capacity_unavailable"]),
    entry(ProviderError, Provider, Yes, "Retry. If it fails again, check the provider's status.")
        .says(&["server had an error", "error occurred while processing your request"]).codes(&["internal_server_error"]),

    // The way there.
    entry(StreamCut, Provider, Yes, "Retry. If there is a gateway, check that it sends the closing response.completed event.")
        .says(&["stream closed before response.completed"]),
    plain(StreamCut).says(&["Connection closed mid-response"]),
    entry(NetworkError, Setup, No, "A proxy shows a certificate of its own. Add its authority to NODE_EXTRA_CA_CERTS or SSL_CERT_FILE.")
        .says(&["self-signed certificate", "unable to get local issuer certificate", "CERTIFICATE_VERIFY_FAILED"]),
    entry(NetworkError, Setup, Maybe, "Something other than the API answered, such as a gateway or a login page. Try that address by hand.")
        .says(&["empty or malformed response (HTTP 200)"]),
    entry(NetworkError, Setup, No, "Nothing listens at that address. Start the server; inside a container, localhost is not the host.")
        .says(&["connect ECONNREFUSED"]),
    plain(NetworkError)
        .says(&["Unable to connect to API"])
        .codes(&["acpx_handshake_transport_lost", "AcpxHandshakeTransportLostError", "duplex_channel_lost"]),
    plain(Timeout).codes(&["acpx_handshake_timeout", "AcpxHandshakeTimeoutError"]),

    // The agent's own runtime.
    entry(RecursionLimit, Agent, No, "This is pydantic-ai's limit on steps, not the provider's. If the agent was making progress, raise request_limit.")
        .says(&["would exceed the request_limit"]),
    entry(RecursionLimit, Agent, No, "See whether the graph was making progress; if so, raise recursion_limit.")
        .says(&["GraphRecursionError"]),
    plain(RecursionLimit)
        .says(&["MaxTurnsExceeded"]).decided_as(&["error_max_turns", "max_turns", "max-iterations"]),
    entry(Unknown, Setup, No, "See whether the agent was making progress; if so, raise its budget.")
        .decided_as(&COST_LIMITS),
    entry(ToolErrorBudget, Agent, Maybe, "The model's responses could not be parsed or run. Check that it supports the agent's way of calling tools.")
        .decided_as(&["exit_format", "RepeatedFormatError"]),
    plain(ApprovalStop).decided_as(&["permission.halt", "middleware.deny"]),
    entry(Unknown, Agent, Maybe, "Compare the answer's names and numbers with what the tools returned.")
        .decided_as(&[REFUSED_BY_EVIDENCE]),
    entry(Unknown, Agent, Maybe, "Compare the answer with its schema; allow more retries, or simplify it.")
        .decided_as(&[SCHEMA_UNMET]),
    entry(Unknown, Setup, No, "Fix the output middleware, which rewrote an answer that had passed.")
        .decided_as(&[SCHEMA_BROKEN_BY_MIDDLEWARE]),
    entry(Unknown, Setup, No, "Check that the agent's program is installed, and that it starts.")
        .codes(&["acpx_backend_missing", "acpx_backend_unavailable", "ACP_BACKEND_MISSING", "ACP_BACKEND_UNAVAILABLE"]),
];
