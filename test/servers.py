"""Cameras on loopback: H.264 over RTSP or RTP, and MJPEG over HTTP. The frames grow lighter."""

import base64
import re
import socket
import socketserver
import struct
import threading
import time
from contextlib import suppress
from itertools import count

import av
import cv2
import numpy as np

PASSWORD = "s3cret"
SDP = "v=0\r\nc=IN IP4 127.0.0.1\r\nm=video {port} RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"
_FPS = 50


def pictures(is_on):
    for number in count():
        if not is_on():
            return
        yield np.full((48, 64, 3), 20 + number % 200, np.uint8)
        time.sleep(1 / _FPS)


def send_rtp(send, is_on):
    class Packets:
        def write(self, data):
            if not 200 <= data[1] <= 204:  # RTCP has a port of its own.
                with suppress(OSError):
                    send(bytes(data))
            return len(data)

    with av.open(Packets(), "w", "rtp", {"packetsize": "1400"}) as container:
        stream = container.add_stream("h264", _FPS, {"tune": "zerolatency", "g": "5"})
        stream.codec_context.width, stream.codec_context.height = 64, 48
        for image in pictures(is_on):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(OSError):
            while request := "".join(iter(lambda: self.rfile.readline().decode().lstrip(), "")):
                if self._answer(request):
                    return

    def _answer(self, request):
        method, is_on = request.split()[0], lambda: self.server.is_on
        start = "HTTP/1.0" if method == "GET" else "RTSP/1.0"
        headers = "".join(re.findall(r"CSeq:.*\n", request))

        def reply(status, more, body=""):
            self.wfile.write(f"{start} {status}\r\n{headers}{more}\r\n\r\n{body}".encode())

        if base64.b64encode(f"user:{PASSWORD}".encode()).decode() not in request:
            reply("401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"')
            return method == "GET"
        if method == "GET":
            reply("200 OK", "Content-Type: multipart/x-mixed-replace; boundary=b")
            for image in pictures(is_on):
                data = cv2.imencode(".jpg", image)[1].tobytes()
                head = f"--b\r\nContent-Type: image/jpeg\r\nContent-Length: {len(data)}\r\n\r\n"
                self.wfile.write(head.encode() + data + b"\r\n")
            return True
        body = SDP.format(port=0) * (method == "DESCRIBE")
        transport = "Transport: RTP/AVP/TCP;unicast;interleaved=0-1"
        reply("200 OK", f"Session: 1\r\n{transport}\r\nContent-Length: {len(body)}", body)
        if method == "PLAY":
            send_rtp(lambda d: self.wfile.write(b"$\0" + struct.pack(">H", len(d)) + d), is_on)
        return method == "PLAY"


class CameraServer(socketserver.ThreadingTCPServer):
    """Speaks both RTSP and HTTP, and wants a password."""

    allow_reuse_address = daemon_threads = True

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.port, self.is_on = self.server_address[1], True
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, scheme, password=PASSWORD):
        return f"{scheme}://user:{password}@127.0.0.1:{self.port}/live?key={password}"

    def __exit__(self, *_):
        self.is_on = False
        self.shutdown()
        self.server_close()


def free_udp_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1] & ~1
