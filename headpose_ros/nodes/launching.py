"""Turns a list of processes into the actions of `ros2 launch`."""

from collections.abc import Callable, Mapping

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node

from headpose_ros.errors import InputError
from headpose_ros.nodes.plumbing.transport import image_transport
from headpose_ros.nodes.startup.launch_arguments import Argument, LaunchValues
from headpose_ros.nodes.startup.launch_plan import Process
from launch import LaunchContext, LaunchDescription

__all__ = ["description", "image_transport"]  # users' launch files import both from here


def description(
    declared: Mapping[str, Argument], plan: Callable[[LaunchValues], list[Process]]
) -> LaunchDescription:
    """Declares the arguments, and starts what `plan` makes of them unless it refuses."""

    def start(context: LaunchContext) -> list[Node]:
        values = LaunchValues({name: context.launch_configurations[name] for name in declared})
        return list(map(_action, plan(values)))

    arguments = [
        DeclareLaunchArgument(name, default_value=about.default, description=about.description)
        for name, about in declared.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def _end_launch(event: ProcessExited, context: LaunchContext) -> list[Shutdown]:
    """Ends the launch, by an exception on failure, since only that sets its exit status."""
    if event.returncode and not context.is_shutdown:
        raise InputError(f"{event.process_name} has failed; its last lines above say what to do")
    return [Shutdown()]


def _action(process: Process) -> Node:
    # Parameters are among the arguments: launch_ros would read every text as YAML, twice.
    return Node(
        package=process.package,
        executable=process.executable,
        exec_name=process.name,
        namespace=process.namespace,
        arguments=process.arguments,
        env=process.environment,
        output="screen",
        respawn=process.respawns,
        respawn_delay=1.0,
        on_exit=_end_launch if process.ends_launch else None,
    )
