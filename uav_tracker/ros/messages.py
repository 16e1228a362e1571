"""Image messages to arrays and back."""

import array
from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import CompressedImage, Image

from uav_tracker.io.cdr import Header
from uav_tracker.io.encodings import image_from_message
from uav_tracker.io.images import decode_image


def header_of(message: Any) -> Header:
    return Header(message.header.stamp.sec, message.header.stamp.nanosec, message.header.frame_id)


def pixels_of(message: Any) -> np.ndarray:
    if isinstance(message, CompressedImage):
        return decode_image(np.frombuffer(message.data, np.uint8), "its data")
    return image_from_message(message)


def image_message(image_bgr: np.ndarray, header: Header) -> Any:
    height, width = image_bgr.shape[:2]
    return _filled(
        Image(height=height, width=width, step=3 * width, encoding="bgr8"), image_bgr, header
    )


def jpeg_message(image_bgr: np.ndarray, header: Header) -> Any:
    encoded = cv2.imencode(".jpg", image_bgr, [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    return _filled(CompressedImage(format="bgr8; jpeg compressed bgr8"), encoded, header)


def _filled(message: Any, data: np.ndarray, header: Header) -> Any:
    message.header.stamp.sec, message.header.stamp.nanosec, message.header.frame_id = header
    # rclpy checks any other sequence byte by byte, which takes a thousand times as long.
    content = array.array("B")
    content.frombytes(np.ascontiguousarray(data).data.cast("B"))
    message.data = content
    return message
