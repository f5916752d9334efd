"""A plain reading of the gap between training and validation."""

# A loss within this share of the baseline's counts as no different from it.
MARGIN = 0.02
# Losing this much more of the baseline's loss on validation than on training counts as a gap.
GAP = 0.10


def diagnose(
    training_loss: float, validation_loss: float, baseline_training_loss: float, baseline_validation_loss: float
) -> str:
    """One sentence on over- or under-fitting. The baseline always predicts the training mean."""
    if not (baseline_training_loss > 0 and baseline_validation_loss > 0):
        return "No diagnosis: the outcome does not vary, so there is no error to improve on."
    training = 1 - training_loss / baseline_training_loss
    validation = 1 - validation_loss / baseline_validation_loss
    facts = (
        f"against always predicting the average, its error is {_compare(training)} in training "
        f"and {_compare(validation)} in validation"
    )
    if training < MARGIN and validation < MARGIN:
        return f"Under-fitting, or nothing to learn: {facts}; try other features or less regularisation."
    if training - validation > GAP:
        return f"Over-fitting: {facts}; try a smaller model or more regularisation."
    if validation < MARGIN:
        return f"The little that it learned does not carry over: {facts}."
    return f"No sign of over- or under-fitting: {facts}."


def _compare(gain: float) -> str:
    return f"{abs(gain):.0%} {'lower' if gain >= 0 else 'higher'}"
