//! The error codes that a dialect gives to endings that have no recorded one, and by which the
//! analysis knows them.

pub(crate) const REFUSED_BY_EVIDENCE: &str = "evidence.refused";
pub(crate) const SCHEMA_UNMET: &str = "output_contract.unmet";
pub(crate) const SCHEMA_BROKEN_BY_MIDDLEWARE: &str = "output_contract.broken";
/// A tool needs a service that the user has not authorized.
pub(crate) const NOT_AUTHORIZED: &str = "credential.authorization_required";
/// The codes that agents record when a run has cost as much as it may.
pub(crate) const COST_LIMITS: [&str; 7] = [
    "budget_exhausted",
    "cost",
    "cost-budget",
    "error_max_budget_usd",
    "exit_cost",
    "LimitsExceeded",
    "MaxBudgetReached",
];
