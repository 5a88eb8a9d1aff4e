"""What a column's name says about it. A name only ever spares a question; it never overrules an option."""

import re

SIZES = ("n", "size", "sample_size", "samplesize", "nobs", "n_obs", "n_samples")
STEPS = ("h", "dt")
ERRORS = ("error", "err", "loss", "risk", "mse", "rmse", "mise", "ise", "mae", "sup_error")
ESTIMATES = ("estimate", "est")
TRUTHS = ("truth", "true", "true_value")
STANDARD_ERRORS = ("se", "stderr", "std_error", "risk_se", "mcse")
RESERVED = ("loss", "se", "replication", "replications", "failed", "error", "estimate", "truth", "model", "estimator")

_OF_A_LOSS = re.compile(r"err(?!a)|(^|_)([ari]?mi?se|[mi]?ise|mae|rmsd|bias|regret)($|_|\d)")
_OF_AN_ESTIMATE = re.compile(r"hat($|_)|(^|_)(est($|_|imate)|coef)")
_OF_A_REPLICATION = re.compile(
    r"(rep|repl|sim|run|trial|seed|draw)(lication|licate|etition|ulation)?(_?(id|no|num))?|id"
)
_OF_A_COUNTER = re.compile(
    r"unnamed.*|[ir]|(n_?)?(rep|sim|iter|run|trial|seed|index|row|draw)(lication|ulation|ation)?s?"
)
_OF_A_REMARK = re.compile(
    r"(status|converged?|convergence|success|ok|fail(ed|ure)?|error|warning|message|msg|note|comment|flag|sampling"
    r"|host(name)?|node|worker|date|time(stamp)?)s?"
)


def simple(name: str) -> str:
    """The name in lower case, with an underscore between its words: `Std. Error` is std_error."""
    return re.sub(r"[\W_]+", "_", name).strip("_").lower()


def is_size(name: str) -> bool:
    """Whether the name is that of a sample size. A small t is not: it is as often a time or a statistic."""
    return name == "T" or simple(name) in SIZES


def is_usual(name: str) -> bool:
    """Whether the name is a usual one of sizes, errors or estimates, which marks its row as a header."""
    return is_size(name) or simple(name) in (*ERRORS, *ESTIMATES)


def is_loss(name: str) -> bool:
    """Whether the name says that its values are errors, so that they need no truth."""
    name = simple(name)
    return name in ERRORS or bool(_OF_A_LOSS.search(name) and not _OF_AN_ESTIMATE.search(name))


def is_signed_loss(name: str) -> bool:
    """Whether the name says that negative values are losses too, and not errors whose size is meant."""
    return bool({"loss", "risk", "regret", "excess"} & set(simple(name).split("_")))


def is_estimate(name: str) -> bool:
    """Whether the name says that its values are raw estimates, which need a truth."""
    return bool(_OF_AN_ESTIMATE.search(simple(name))) and not _OF_A_LOSS.search(simple(name))


def is_replication(name: str) -> bool:
    """Whether the column tells one replication from another."""
    return bool(_OF_A_REPLICATION.fullmatch(simple(name)))


def is_bookkeeping(name: str) -> bool:
    """Whether the column counts rows or replications, and so holds neither a result nor a setting."""
    return is_replication(name) or bool(_OF_A_COUNTER.fullmatch(simple(name)))


def is_remark(name: str) -> bool:
    """Whether a column of text says how or where a replication ran, and not what was run."""
    return bool(_OF_A_REMARK.fullmatch(simple(name)))
