// Walls, flats and the sky. A quad only decides which pixels it covers: texels come from each pixel's own ray.

#ifdef VERTEX

in vec3 corner;
in vec4 ends, offsets;
in ivec4 piece;
in ivec2 unpegged;
flat out ivec4 what;  // game, kind, material, surface
flat out vec4 line;
flat out vec4 paint;  // u at the line's start, the height of the material's top or of the flat, light, whether masked

void main() {
    int game = gl_InstanceID, part = piece.x, side = piece.y;
    View view = view_of(game);
    bool is_open = piece.w >= 0, is_outside = view.parallel > 0.0;
    what = ivec4(game, SKY, view.sky, -1);
    line = ends;
    paint = vec4(0);
    if (part == BACKDROP) {
        emit(game, view, vec2(corner.x * 2.0 * WIDTH, corner.z * (VIEW_HEIGHT + 2) - 0.5), 0.0, 1.0);
        gl_Position.z = 0.999999;
        return;
    }
    Sector near = sector_of(game, piece.z), far = sector_of(game, is_open ? piece.w : piece.z);
    ivec3 materials = ivec3(entry(game, HEAD + 2 * sector_count + side).xyz);
    // Between two skies there is no upper wall, which is how outdoor areas change height.
    bool both_sky = near.flats.y == OPEN_SKY && far.flats.y == OPEN_SKY;
    float ceiling = both_sky ? far.ceiling : near.ceiling;
    vec2 along = ends.zw - ends.xy;
    vec3 normal = part == GROUND ? vec3(0, 0, 1) : part == ROOF ? vec3(0, 0, -1) : vec3(along.y, -along.x, 0);
    vec2 span;
    bool shows;
    if (part <= MIDDLE) {
        int material = materials[part];
        float height = float(shape_of(material).z), anchor;
        float top = far.ceiling < ceiling && materials[UPPER] != 0 ? max(far.ceiling, near.floor) : ceiling;
        float bottom = far.floor > near.floor && materials[LOWER] != 0 ? min(far.floor, top) : near.floor;
        if (part == UPPER) {
            span = vec2(top, ceiling);
            anchor = unpegged.x != 0 ? near.ceiling : far.ceiling + height;
        } else if (part == LOWER) {
            span = vec2(near.floor, bottom);
            anchor = unpegged.y != 0 ? ceiling : far.floor;
        } else {
            span = vec2(bottom, top);
            anchor = unpegged.y != 0 ? max(near.floor, far.floor) + height : min(near.ceiling, far.ceiling);
        }
        vec2 shift = offsets.xy + offsets.zw * view.clock;
        float contrast = along.y == 0.0 ? -AXIS_CONTRAST : along.x == 0.0 ? AXIS_CONTRAST : 0;
        what = ivec4(game, WALL, material, 3 * side + part);
        paint = vec4(shift.x, anchor + shift.y, near.light + view.light + contrast, part == MIDDLE && is_open);
        shows = material != 0 && span.y > span.x;
    } else {
        int overhead = int(part == ABOVE || part == ROOF), side_count = game_size - HEAD - 2 * sector_count;
        float height = overhead == 1 ? near.ceiling : near.floor;
        span = part == BELOW ? vec2(-SKY_DEPTH, min(height, ceiling)) : part == ABOVE ? vec2(ceiling, SKY_DEPTH) : vec2(height);
        bool is_sky = near.flats[overhead] == OPEN_SKY;
        if (!is_sky) what = ivec4(game, FLOOR + overhead, near.flats[overhead], 3 * side_count + 2 * piece.z + overhead);
        paint = vec4(0, height, near.light + view.light, 0);
        shows = part < GROUND ? !is_outside : view.axes[2].z != 0.0 && !(is_sky && part == ROOF);
    }
    vec3 point = vec3(corner.xy, corner.z > 0.0 ? span.y : span.x) - view.eye;
    // Every corner must agree, so a wall is judged by its first.
    vec3 sight = is_outside ? view.axes[2] : vec3(ends.xy - view.eye.xy, point.z);
    if (!shows || dot(sight, normal) >= 0.0) {
        emit_nothing();
        return;
    }
    point = point * view.axes;
    float w = distance_of(view, point.z);
    emit(game, view, vec2(CENTRE_X * w + FOCAL_X * point.x, CENTRE_Y * w - FOCAL_Y * point.y), point.z, w);
}

#else

flat in ivec4 what;
flat in vec4 line, paint;

const float KNEE_TO_EYE = 16.0;

float cross2(vec2 one, vec2 other) { return one.x * other.y - one.y * other.x; }

void main() {
    int kind = what.y, material = what.z;
    View view = view_of(what.x);
    bool is_outside = view.parallel > 0.0;
    vec2 at = pixel_of(what.x) + (kind == FLOOR || kind == CEILING ? vec2(1, 0.5) : vec2(0, 1));
    vec3 aside = view.axes * vec3((at.x - CENTRE_X) / FOCAL_X, (CENTRE_Y - at.y) / FOCAL_Y, 0);
    vec3 from = view.eye + aside * view.parallel, ray = view.axes[2] + (is_outside ? vec3(0) : aside);
    if (kind == SKY) {
        float heading = view.angle + atan((CENTRE_X - at.x) / FOCAL_X);
        float rise = is_outside ? 0.0 : view.axes[2].z / max(view.axes[1].z, 0.1) * FOCAL_Y;
        int u = int(floor(heading * SKY_COLUMNS / radians(360.0))) & (SKY_COLUMNS - 1);
        int v = int(floor((at.y - CENTRE_Y - rise) / PIXEL_ASPECT + SKY_HORIZON + 0.001));
        // Around a level that is cut open there is no sky, only darkness.
        put(SKY, material, ivec2(u, v), SKY_DEPTH, view.cut > 0.0 ? SHADES - 1 : 0, -1, 0, ivec3(0));
        return;
    }
    float ahead;
    ivec2 texel;
    ivec3 normal;
    if (kind == WALL) {
        vec2 along = normalize(line.zw - line.xy), start = line.xy - from.xy;
        ahead = cross2(start, along) / cross2(ray.xy, along);
        texel = ivec2(floor(vec2(dot(ahead * ray.xy - start, along) + paint.x, paint.y - from.z - ahead * ray.z)));
        normal = ivec3(127.001 * vec2(along.y, -along.x), 0);
        if (paint.w > 0.0) {
            ivec3 shape = shape_of(material);
            int u = min(int(mod(float(texel.x) + 0.5, float(shape.y))), shape.y - 1);
            if (texel.y < 0 || texel.y >= shape.z || !is_opaque(shape, u, texel.y)) discard;
        }
    } else {
        ahead = (paint.y - from.z) / ray.z;
        if (!is_outside) ahead = clamp(abs(ahead), 0.01, SKY_DEPTH);
        texel = ivec2(floor((from.xy + ahead * ray.xy) * vec2(1, -1)));
        normal = ivec3(0, 0, kind == FLOOR ? 127 : -127);
    }
    // The hole that shows the player, who is at the view's centre. The ground below the eye is left.
    vec3 point = from + ahead * ray - view.eye;
    bool is_in_front = dot(point.xy, view.axes[2].xy) < 0.0 && point.z > -KNEE_TO_EYE;
    if (is_outside && is_in_front && length(aside * view.parallel + view.axes[1] * KNEE_TO_EYE) < view.cut) discard;
    float depth = max(ahead + view.parallel, 0.01);
    put(kind, material, texel, depth, shade_of(paint.z, is_outside ? view.parallel : depth), what.w, 0, normal);
}

#endif
