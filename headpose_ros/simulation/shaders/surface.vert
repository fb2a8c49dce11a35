#version 330
// Moves each vertex with its bones and projects it.

const int HEAD = 3;      // skeleton.HEAD
const int HEADWEAR = 5;  // mesh.Material; this and all after it are made around the ears

uniform mat4 room_to_clip;
uniform mat4 transforms[12];
uniform int material;
uniform vec3 head, head_shape, headwear_shape;
uniform vec4 headwear_edge, hat_dye;

in vec3 position, normal;
in vec2 uv;
in vec4 bones, weights;

out vec3 room_position, room_normal, on_head;
out vec2 texel;
out float head_share, height;

// Negative where the look has cut the hair or the hat off. Hair ends raggedly.
float above_edge(vec3 point) {
    float around = abs(atan(point.y, point.x));
    float side = smoothstep(-0.2, 0.2, around - headwear_edge.w);
    float edge = mix(mix(headwear_edge.x, headwear_edge.y, side), headwear_edge.z,
                     smoothstep(1.6, 2.3, around));
    return point.z - edge + 0.008 * sin(430 * uv.x + 900 * headwear_edge.x) * (1 - hat_dye.a);
}

void main() {
    on_head = material >= HEADWEAR ? position : position - head;
    head_share = dot(weights, vec4(equal(ivec4(bones), ivec4(HEAD))));
    vec3 shape = material >= HEADWEAR ? head_shape * headwear_shape : head_shape;
    vec3 rest = head + on_head * mix(vec3(1), shape, head_share);
    mat4 skin = weights.x * transforms[int(bones.x)] + weights.y * transforms[int(bones.y)]
              + weights.z * transforms[int(bones.z)] + weights.w * transforms[int(bones.w)];

    room_position = (skin * vec4(rest, 1)).xyz;
    room_normal = mat3(skin) * normal;
    texel = uv;
    height = rest.z / head.z;
    gl_ClipDistance[0] = material == HEADWEAR ? above_edge(position) : 1;
    gl_Position = room_to_clip * vec4(room_position, 1);
}
