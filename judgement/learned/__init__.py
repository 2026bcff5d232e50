"""What the team's own answers and decisions have taught."""
