"""`neurodx serve`: a page on this machine, where a colleague gets a saved model's answers."""

from neurodx.commands.build import model_for_new_people
from neurodx.commands.config import Config
from neurodx.commands.ports import listening
from neurodx.errors import UserError, require_count


def main(config: Config) -> None:
    if not config["model"]:
        raise UserError("Name a model: neurodx serve model=PATH.")
    require_count("upload_mb", config["upload_mb"])
    with listening(config["port"]) as listener:
        model = model_for_new_people(config)

        from neurodx.clinic.server import application, serve

        app = application(model, config["upload_mb"])
        print("The page is at http://{}:{}".format(*listener.getsockname()))
        print("It opens on this machine only. Ctrl-C stops it.", flush=True)
        serve(app, listener)
