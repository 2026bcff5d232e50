"""What the team can learn from its mail: the report, the backtest, scores and a case's steps."""
