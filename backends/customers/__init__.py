"""Who a sender is, from a CSV file or an HTTP endpoint."""

from backends.customers.record import Customers, Record
from backends.sheet import field_name

__all__ = ["Customers", "Record", "field_name"]
