"""`neurodx ui`: MLflow's UI, for this machine alone."""

from neurodx.commands.config import Config
from neurodx.commands.ports import HOST, listening
from neurodx.errors import UserError
from neurodx.tracking import Address, ui


def main(config: Config) -> None:
    uri, experiment = config["tracking"]["uri"], config["tracking"]["experiment"]
    port = config["port"]
    if uri is None:
        raise UserError("tracking.uri=null names no store to show. Leave it out, or give a path.")
    address = Address.of(uri)
    if address.file and not address.file.is_file():
        raise UserError(
            f"There is no store at {address}. Run this in the folder where you trained, or set "
            "tracking.uri."
        )
    ui.keep_private()
    if address.served:
        place = address.uri + ui.LIST.format(ui.stored_view(address, experiment))
        print(f"That server has its own UI: {place}")
        print("To keep the list's columns after a reload, press “Override saved view” there.")
        return
    with listening(port) as free:
        port = free.getsockname()[1]
    number = ui.stored_view(address, experiment)
    print(f"In a few seconds: http://{HOST}:{port}/best/{number}", flush=True)
    ui.serve(address, HOST, port)
