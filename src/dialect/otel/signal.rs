//! Exceptions by which a framework steers a run. Instrumentation records them as errors all the same.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Signal {
    /// The run stops here, and can be resumed.
    Pause,
    /// Another agent takes over, or the program has read all that it wants of a stream.
    Exit,
}

impl Signal {
    /// `exception` begins with the name of its class, with or without the module.
    pub(super) fn of(exception: &str) -> Option<Self> {
        let class = exception.split([':', '(', '\n']).next()?;
        let name = class.rsplit('.').next().filter(|_| !class.contains(' '))?;
        match name {
            // LangGraph
            "GraphInterrupt" | "NodeInterrupt" | "GraphDrained" => Some(Self::Pause),
            "ParentCommand" | "GeneratorExit" => Some(Self::Exit),
            // pydantic-ai
            "ApprovalRequired" | "CallDeferred" => Some(Self::Pause),
            _ => None,
        }
    }
}
