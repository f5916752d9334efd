"""The library's messages name commands and their options. The UI has jobs and a launchpad instead."""

import re

_TERMS = {
    r"run `ebbwatch run \w+ --open-test`; or, in the launchpad": "in the launchpad",
    r"`ebbwatch refresh \w+ --accept REASON`": "A reason for `accept`, in the launchpad of the job refresh,",
    r"--open-test --reuse-test REASON": "In the launchpad, `open_test: true` with a reason for `reuse_test`",
    r"--reuse-test REASON": "a reason for `reuse_test` in the launchpad",
    r"Run `ebbwatch (refresh|run) \w+`": r"Materialize it in the job \1",
    r"`ebbwatch (refresh|run) \w+`": r"The job \1",
}


def in_ui_terms(message: str) -> str:
    for command, term in _TERMS.items():
        message = re.sub(command, term, message)
    return message
