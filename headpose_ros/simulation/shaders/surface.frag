#version 330
// Dyes and lights a surface. Colours are BGR. Alpha carries the part (renderer.Part).
// on_head is in metres from between the ears: x forward, y left, z up.

const int SCENERY = 0, GLOWING = 1, BODY = 2, EYE = 3, WIG = 4, HEADWEAR = 5, HAIRDO = 6;  // mesh.py
const float NOBODY = 0, HAIR = 1, SKIN = 2, CLOTHES = 3;
const int LAMPS = 4;

uniform sampler2D albedo;
uniform int material;
uniform vec3 eye, skin, ambient, lamp_positions[LAMPS], lamp_colours[LAMPS];
uniform vec4 skin_dye, hair_dye, top_dye, pattern_dye, trouser_dye, hat_dye, mask_dye;
uniform vec4 tips_dye;
uniform vec3 pattern_scale, tips_edge;
uniform float scarf, hairline, beard, glasses, eye_shadow, gloss;

in vec3 room_position, room_normal, on_head;
in vec2 texel;
in float head_share, height;

out vec4 pixel;

float brightness(vec3 colour) { return dot(colour, vec3(0.11, 0.59, 0.30)) + 0.004; }

// Hair and cloth keep a little of their texture under a dye.
vec3 dyed(vec3 colour, vec4 dye) {
    return mix(colour, dye.rgb * (0.55 + 0.9 * sqrt(brightness(colour))), dye.a);
}

// Hair may have another colour towards its tips, which runs up into it in streaks.
vec3 as_hair(vec3 colour) {
    float around = atan(on_head.y, on_head.x + 0.02);
    float streaks = tips_edge.z * sin(11 * around + 300 * tips_edge.x) * sin(4.3 * around);
    float tips = smoothstep(tips_edge.y, -tips_edge.y, on_head.z + streaks - tips_edge.x);
    return mix(dyed(colour, hair_dye), dyed(colour, vec4(tips_dye.rgb, 1)), tips * tips_dye.a);
}

// The atlas has no labels: skin is what has the hue of the cheeks and is not much darker.
float skin_share(vec3 colour) {
    float hue_gap = length(colour / brightness(colour) - skin / brightness(skin));
    float shade = brightness(colour) / brightness(skin);
    return smoothstep(0.42, 0.28, hue_gap) * smoothstep(0.36, 0.56, shade);
}

vec3 with_eye_details(vec3 colour) {
    float from_eye = length((vec2(abs(on_head.y), on_head.z) - vec2(0.032, 0.012)) / vec2(1.3, 1));
    float front = smoothstep(0.05, 0.07, on_head.x);
    float rim = front * smoothstep(0.005, 0.002, abs(from_eye - 0.019));
    float temple = step(0.05, abs(on_head.y)) * step(-0.01, on_head.x)
                 * smoothstep(0.005, 0.002, abs(on_head.z - 0.018));
    float lens = front * step(from_eye, 0.019) * clamp(3 * (glasses - 1), 0, 0.9);
    colour *= 1 - eye_shadow * front * smoothstep(0.03, 0.008, from_eye);
    return mix(colour, vec3(0.04), max(lens, max(rim, temple) * min(glasses, 1)));
}

vec4 person(vec3 colour) {
    // Without their textures, the cards of a hairdo would hide the face.
    bool before_face = on_head.x > 0.03 && length((on_head.yz + vec2(0, 0.04)) / vec2(0.06, 0.1)) < 1;
    if (material == HAIRDO && before_face) discard;
    if (material == HAIRDO && hat_dye.a > 0 && on_head.z > 0.035) discard;  // it is under the hat
    bool is_hat = material >= HEADWEAR && material != HAIRDO && hat_dye.a > 0;
    if (material >= WIG) return vec4(is_hat ? dyed(colour, hat_dye) : as_hair(colour), HAIR);

    bool in_oval = on_head.x > 0.02 && length((on_head.yz + vec2(0, 0.018)) / vec2(0.064, 0.078)) < 1;
    if (scarf > 0 && !in_oval && length(on_head) < 0.2) return vec4(hat_dye.rgb * 0.9, HAIR);
    bool masked = on_head.x > 0.025 && on_head.z > -0.112
               && on_head.z < -0.004 - 0.25 * abs(on_head.y);
    if (mask_dye.a > 0 && masked && head_share > 0.3) return vec4(mask_dye.rgb, SKIN);

    vec3 tone = mix(skin, skin_dye.rgb, skin_dye.a);
    float bare = skin_share(colour);
    vec3 as_skin = colour * tone / skin;
    bool above_collar = on_head.z > -0.085 + 0.5 * min(0, 0.02 - on_head.x) || head_share > 0.6;
    if (!above_collar || abs(on_head.y) > 0.14) {
        bool limb = abs(on_head.y) > 0.25 || height < 0.5;
        bool neck = abs(on_head.y) < 0.07 && on_head.z > -0.12 - 0.8 * max(0, on_head.x + 0.04);
        bare *= float(limb || neck);
        vec3 waves = cos(on_head * pattern_scale);
        float patterned = pattern_dye.a * step(0, waves.x * waves.y * waves.z);
        vec3 top = mix(dyed(colour, top_dye), pattern_dye.rgb, patterned);
        vec3 cloth = height > 0.6 ? top : dyed(colour, trouser_dye);
        return vec4(mix(cloth, as_skin, bare), bare > 0.5 ? SKIN : CLOTHES);
    }

    if (material == EYE) return vec4(with_eye_details(colour * 0.7), SKIN);
    if (on_head.x > 0.05 && on_head.z < 0.02 && abs(on_head.y) < 0.05) bare = 1;  // lips, lids
    bool scalp = on_head.z > 0.05 + 0.6 * on_head.x && on_head.z > 0.04
              || on_head.x < -0.04 && on_head.z > -0.02;
    if (scalp) bare = 0;  // fair hair has the hue of skin
    float bald = smoothstep(-0.01, 0.01, on_head.x - hairline) * smoothstep(0.04, 0.06, on_head.z);
    float jaw = smoothstep(0.008, -0.008, on_head.z + 0.012 + 0.3 * on_head.x)
              * smoothstep(0.0, 0.02, on_head.x) * smoothstep(-0.125, -0.105, on_head.z);
    vec3 hair = mix(as_hair(colour), tone, bald);
    vec3 face = mix(as_skin, hair_dye.rgb, beard * jaw);
    bool is_skin = max(bare, bald) > 0.5 && beard * jaw < 0.6;
    return vec4(with_eye_details(mix(hair, face, bare)), is_skin ? SKIN : HAIR);
}

vec3 lit(vec3 colour, float shine) {
    vec3 to_eye = normalize(eye - room_position);
    vec3 normal = normalize(room_normal);
    normal *= dot(normal, to_eye) < -0.3 ? -1 : 1;
    vec3 diffuse = ambient * (0.75 + 0.35 * normal.z), highlight = vec3(0);
    for (int i = 0; i < LAMPS; i++) {
        vec3 to_lamp = lamp_positions[i] - room_position;
        vec3 light = lamp_colours[i] / (1 + 0.12 * dot(to_lamp, to_lamp));
        to_lamp = normalize(to_lamp);
        diffuse += light * max(0, dot(normal, to_lamp) + 0.1);
        float glint = max(0, 12 * dot(normal, normalize(to_lamp + to_eye)) - 11);
        highlight += light * glint * glint;
    }
    return sqrt(colour * colour * diffuse + 0.4 * shine * highlight);  // a gamma of 2
}

void main() {
    vec3 colour = texture(albedo, texel).rgb;
    vec4 surface = material <= GLOWING ? vec4(colour, NOBODY) : person(colour);
    float under_chin = float(surface.a == SKIN) * (1 - head_share)
                     * smoothstep(-0.2, -0.1, on_head.z) * step(abs(on_head.y), 0.1);
    float shine = gloss * (surface.a == SKIN ? 1 : surface.a == HAIR ? (material == HAIRDO ? 3 * colour.g : 0.25) : 0.02);
    vec3 shaded = lit(surface.rgb * (1 - 0.8 * eye_shadow * under_chin), shine);
    pixel = vec4(material == GLOWING ? colour : shaded, surface.a / 255);
}
