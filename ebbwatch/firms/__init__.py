"""The firm study: from accounting ratios to a yearly ranking of firms."""
