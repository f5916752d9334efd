"""Planting faults in a stage's own code."""


def spoiling(module, name, spoil):
    """A fault: `module.name` does its work, and then `spoil` changes the result. It is given the arguments too."""

    def plant(desk, monkeypatch):
        honest = getattr(module, name)
        monkeypatch.setattr(
            module, name, lambda *arguments, **options: spoil(honest(*arguments, **options), *arguments)
        )

    return plant


def names_of(suites):
    return {check.name for suite in suites for check in suite.checks}
