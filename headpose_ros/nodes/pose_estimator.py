"""head_crops → head_views, once per camera."""

from typing import Any

from headpose_ros import msg
from headpose_ros.estimation.estimator import PoseEstimator
from headpose_ros.messages.own_messages import crops_of, views_message
from headpose_ros.nodes.plumbing.base import RELIABLE, StageNode


class PoseEstimatorNode(StageNode):
    """Estimates the direction of each head in one camera's crops."""

    def __init__(self, **options: Any) -> None:
        super().__init__("pose_estimator", **options)
        self._estimator = PoseEstimator(self.declare_settings())
        self.declare_room_frame()
        self._views = self.create_publisher(
            msg.HeadViews, "head_views", self.lockstep_qos(RELIABLE)
        )
        self.listen(msg.HeadCrops, "head_crops", self._on_crops, RELIABLE, "newest")

    def _on_crops(self, message: msg.HeadCrops) -> None:
        views = self._estimator.estimate(crops_of(message))
        self.heads = len(views.heads)
        self._views.publish(views_message(views, message.header.frame_id))
