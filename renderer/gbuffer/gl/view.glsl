// What both programs share: each game's camera and sectors, the projection, and how a pixel of the guide is packed.
// The games' views lie one above another in a single target.

uniform sampler2D games;    // of each game: HEAD entries for its view, SECTOR_SIZE for each sector, and one for each side
uniform isampler2D shapes;  // of each material: start, width, height, world panning; then left, top and its two scales
uniform usampler2D opaque;  // a bit for each texel
uniform int game_count, game_size, sector_count;

const float NEAR = 0.25;

ivec2 place(int index) { return ivec2(index % ROW, index / ROW); }
vec4 entry(int game, int index) { return texelFetch(games, place(game * game_size + index), 0); }
ivec3 shape_of(int material) { return texelFetch(shapes, place(2 * material), 0).xyz; }

bool is_opaque(ivec3 shape, int u, int v) {
    int texel = shape.x + v * shape.y + u;
    return (texelFetch(opaque, place(texel >> 5), 0).r >> uint(texel & 31) & 1u) != 0u;
}

struct Sector { float floor, ceiling, true_floor, true_ceiling, light, flash, actor_light; int flags; ivec2 flats; };

Sector sector_of(int game, int index) {
    int first = HEAD + SECTOR_SIZE * index;
    vec4 sizes = entry(game, first), lights = entry(game, first + 1);
    return Sector(
        sizes.x, sizes.y, sizes.z, sizes.w, lights.x, lights.y, lights.z, int(lights.w), ivec2(entry(game, first + 2).xy)
    );
}

struct View { vec3 eye; float angle; mat3 axes; float parallel, clock, cut; };  // axes: right, up, ahead

View view_of(int game) {
    vec4 pose = entry(game, 0), turn = entry(game, 1), rest = entry(game, 2);  // turn: cos and sin of heading and pitch
    mat3 axes = mat3(turn.y, -turn.x, 0, -turn.xy * turn.w, turn.z, turn.xy * turn.z, turn.w);
    return View(pose.xyz, pose.w, axes, rest.x, rest.y, rest.z);
}

int shade_of(float light, float depth) {
    return clamp(int(floor(64.0 - (light + 12.0) / 4.0 - min(24.0, 1280.0 / depth))), 0, SHADES - 1);
}

#ifdef VERTEX

// How far off a point seems, which sets its size and its light.
float distance_of(View view, float ahead) { return view.parallel > 0.0 ? view.parallel : ahead; }

// `screen` is in pixels, times `w`. Doom samples a pixel at its bottom left corner, and OpenGL at its middle.
void emit(int game, View view, vec2 screen, float ahead, float w) {
    screen += vec2(0.5, -0.5) * w;
    gl_ClipDistance[0] = screen.y;
    gl_ClipDistance[1] = VIEW_HEIGHT * w - screen.y;
    vec2 share = vec2(screen.x / WIDTH, (screen.y / VIEW_HEIGHT + game * w) / game_count);
    gl_Position = vec4(2.0 * share - w, view.parallel > 0.0 ? ahead / SKY_DEPTH * w : ahead - 2.0 * NEAR, w);
}

void emit_nothing() {
    gl_ClipDistance[0] = gl_ClipDistance[1] = -1.0;
    gl_Position = vec4(0, 0, 2, 1);
}

#else

layout(location = 0) out ivec4 first_words;
layout(location = 1) out ivec2 last_words;

vec2 pixel_of(int game) { return floor(gl_FragCoord.xy) - vec2(0, game * VIEW_HEIGHT); }

void put(int kind, int material, ivec2 texel, float depth, int shade, int surface, int style, ivec3 normal) {
    first_words = ivec4(floatBitsToInt(depth), texel, surface);
    normal &= 255;
    last_words = ivec2(material | shade << 16 | kind << 24, style | normal.x << 8 | normal.y << 16 | normal.z << 24);
}

#endif
