# One estimator's opinion of one crop.
# Pan is relative to the direction from the head to the camera: 0 faces the camera, +pi/2 faces
# image-right. Distributions have 360 one-degree classes of pan, starting at 0, and sum to 1.

string estimator
float64 pan                 # rad
float64 facial_probability  # 0 to 1, that pan is within +-pi/2
float64 tilt                # rad, upwards from the room's horizontal; NaN if not estimated
float64 roll                # rad, positive when the head leans to its right; NaN if not estimated
float32[] likelihood        # for the rule "product"
float32[] posterior         # for the rule "confusion_sum"; empty for a view that is left out
