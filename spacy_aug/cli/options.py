"""Options that several commands share."""

from typing import Annotated

import typer

Force = Annotated[bool, typer.Option("--force", help="Replace an existing output.")]
GpuId = Annotated[int, typer.Option("--gpu-id", "-g", help="GPU to use, or -1 for the CPU.")]
Lang = Annotated[str, typer.Option(help="spaCy's code for the language of the text.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed for every random choice.")]
Preset = Annotated[str, typer.Option(help="accurate, fast, gpu, luke, or a config file.")]
Encoder = Annotated[
    str | None, typer.Option(help="Hugging Face name or folder, in place of the preset's.")
]
Model = Annotated[str, typer.Argument(help="A pipeline's folder or installed package.")]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster (the ray extra).")
]
