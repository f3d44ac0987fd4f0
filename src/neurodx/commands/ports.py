"""The port of a command that serves a page, for this machine alone."""

import socket

from neurodx.errors import UserError

HOST = "127.0.0.1"


def listening(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except (OSError, OverflowError, TypeError) as error:
        raise UserError(f"port={port} is taken or no port. Give another, as port=5001.") from error
