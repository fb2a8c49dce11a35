"""Opens a device or a network stream, and says why where that fails."""

import errno
import socket
import ssl
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from headpose_ros.errors import InputError
from headpose_ros.recordings.containers import open_input
from headpose_ros.room.sources import is_stream

OPEN_TIMEOUT_S, READ_TIMEOUT_S = 8.0, 3.0
STREAM_OPTIONS = {"rtsp_transport": "tcp", "fflags": "nobuffer", "analyzeduration": "200000"}
"""UDP would lose parts of images, and FFmpeg would gather five seconds before the first."""
TLS_PORTS = {"https": 443, "rtsps": 322}
NO_STREAMS = {
    "hls": "it is HLS, whose images are seconds old; give the camera's RTSP address",
    **dict.fromkeys(
        ["image2", "jpeg_pipe", "png_pipe"],
        "it gives a single picture; give the address of the camera's RTSP or MJPEG stream",
    ),
}


def open_source(source: str, certificate: str = "") -> InputContainer:
    """A server has to show a certificate that this machine trusts, or the given one."""
    if not is_stream(source):
        # Several cameras fit through one USB bus only if they compress.
        with suppress(av.FFmpegError):
            return open_input(source, format="v4l2", options={"input_format": "mjpeg"})
        return open_input(source, format="v4l2")
    options = STREAM_OPTIONS | {"tls_verify": "1"}
    if authority := certificate or ssl.get_default_verify_paths().cafile:
        options["ca_file"] = authority
    return open_input(source, options=options, timeout=(OPEN_TIMEOUT_S, READ_TIMEOUT_S))


def frames_of(container: InputContainer) -> Iterator[av.VideoFrame]:
    if not container.streams.video:
        raise InputError("it has no video")
    if container.format.name == "hls":
        raise InputError(NO_STREAMS["hls"])
    stream, count = container.streams.video[0], 0
    for packet in map(_copy_of, container.demux(stream)):
        if not packet.size:  # a damaged frame of a device, which would end the decoder
            continue
        with suppress(av.InvalidDataError):  # as before the first key frame
            for frame in stream.decode(packet):
                count += 1
                yield frame
    raise InputError(NO_STREAMS.get(container.format.name if count < 2 else "", "it has ended"))


def _copy_of(packet: "av.Packet[Any]") -> "av.Packet[Any]":
    """A device's packet points into its driver's buffer, and must not outlive the device."""
    own = av.Packet(bytes(packet))
    own.pts, own.dts, own.time_base = packet.pts, packet.dts, packet.time_base
    return own


def cause_of(error: OSError | av.FFmpegError, source: str, certificate: str = "") -> str:
    """Never quotes the error's whole text, which has the address."""
    if isinstance(error, av.ExitError):
        return "it has stalled: nothing has come for some seconds"
    if not is_stream(source) and error.errno in (errno.ENOTTY, errno.EINVAL):
        return (
            "it takes no images, as a webcam's second device only gives metadata; "
            "`v4l2-ctl --list-devices` lists the first"
        )
    return _certificate_fault(source, certificate) or str(error.strerror)


def _certificate_fault(source: str, certificate: str) -> str:
    """FFmpeg only reports an error of input, so Python's own handshake tells the cause."""
    address, context = urlsplit(source), ssl.create_default_context(cafile=certificate or None)
    if address.scheme not in TLS_PORTS:
        return ""
    try:
        server = str(address.hostname), address.port or TLS_PORTS[address.scheme]
        with socket.create_connection(server, READ_TIMEOUT_S) as connection:
            context.wrap_socket(connection, server_hostname=server[0]).close()
    except ssl.SSLCertVerificationError as error:
        return (
            f"its certificate is not trusted ({error.verify_message}); "
            'if it is the camera\'s own, name its file as "certificate" in the room file'
        )
    except (OSError, ValueError):
        pass
    return ""
