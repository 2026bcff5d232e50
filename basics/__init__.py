"""The ground floor: helpers that several layers need. They know nothing of cases."""
