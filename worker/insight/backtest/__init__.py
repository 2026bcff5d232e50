"""Past mail, paired with the answers that the team gave, and judged again with nothing stored, filed or sent."""
