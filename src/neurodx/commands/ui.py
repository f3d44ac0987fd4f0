"""`neurodx ui`: MLflow's UI, for this machine alone."""

import socket

from neurodx.commands.config import Config
from neurodx.errors import UserError
from neurodx.tracking import Address, ui


def main(config: Config) -> None:
    uri, experiment = config["tracking"]["uri"], config["tracking"]["experiment"]
    port = config["port"]
    if uri is None:
        raise UserError("tracking.uri=null names no store to show. Leave it out, or give a path.")
    address = Address.of(uri)
    ui.keep_private()
    if address.served:
        print(f"That server has its own UI: {ui.list_address(address, experiment, address.uri)}")
        return
    _check(port)
    place = ui.list_address(address, experiment, f"http://{ui.HOST}:{port}")
    print(f"In a few seconds: {place}", flush=True)
    ui.serve(address, port)


def _check(port: int) -> None:
    try:
        socket.create_server((ui.HOST, port)).close()
    except (OSError, OverflowError, TypeError) as error:
        raise UserError(f"port={port} is taken or no port. Give another, as port=5001.") from error
