//! The points on which the languages differ in meaning. A reader chooses for its language, so that
//! nothing else has to ask which language a model was written in.

/// When a place has room for what a transition adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CapacityRule {
    /// The strict rule: the transition's own inputs still count, as do those of running operations
    /// and the outputs that these will write.
    BeforeTaking,
    /// The weak rule: only the marking after the whole firing must fit.
    AfterFiring,
}

/// How the shape of a net tells its end where none is stated, and which tokens may be left then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FinishRule {
    /// Any sink is an end, or else the empty net if it can be emptied. Tokens may be left where they
    /// are only read, and on resources.
    Dataflow,
    /// As in a workflow net: sinks are ends only if all tokens start on sources, and no token may be
    /// left elsewhere.
    WorkflowNet,
}

/// What a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// It carries a value. Each arc moves one token, and conditions, events and times may be set.
    Coloured,
    /// Tokens are only counted, as in a place/transition net.
    Black,
}
