"""Kombu's Redis transport, with connections that follow a failover. Otherwise no wake-up is queued after one."""

from kombu.transport import redis as stock

from cases.storage.connection import following_failover


class Channel(stock.Channel):  # type: ignore[misc]
    connection_class = following_failover(stock.Channel.connection_class)
    connection_class_ssl = following_failover(stock.Channel.connection_class_ssl)


class Transport(stock.Transport):  # type: ignore[misc]
    Channel = Channel
