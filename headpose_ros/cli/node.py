from typing import Annotated

import typer


def node(
    context: typer.Context,
    kind: Annotated[
        str,
        typer.Argument(
            help="camera, head_extractor, pose_estimator, fusion, attention, visualizer, "
            "viewer, ros4hri or recorder."
        ),
    ],
) -> None:
    """Run one node. Its parameters and remappings follow --ros-args."""
    from headpose_ros.nodes.startup.running import run_node

    run_node(kind, context.obj)
