// Walls, flats and the sky. A quad only decides which pixels it covers: texels come from each pixel's own ray.

#ifdef VERTEX

in vec3 corner;
uniform bool see_through;  // whether this pass draws the walls that are, or all else

in vec4 ends, offsets, look;
in ivec4 piece, flags;
flat out ivec4 what;  // game, kind, material, surface
flat out vec4 line;
flat out vec4 stretch;  // a flat's u and v for each unit east and north; the first and last are a wall's or a sky's too
flat out vec4 paint;    // u and v where all else is 0; light; a flat's height
flat out ivec2 mask;    // 1 if it has holes and 2 if it also wraps; its style

void take_plane(int game, int first) {
    stretch = entry(game, first);
    paint = entry(game, first + 1);
    if (what.y == SKY) what.z = int(paint.w);
}

void main() {
    int game = gl_InstanceID, part = piece.x, side = piece.y;
    View view = view_of(game);
    bool is_open = piece.w >= 0, is_outside = view.parallel > 0.0;
    what = ivec4(game, SKY, 0, -1);
    line = ends;
    mask = part == MIDDLE && is_open ? ivec2(1 + flags.z, flags.w) : ivec2(0);
    take_plane(game, HEAD - 2);
    if (see_through != (mask.y != 0)) {
        emit_nothing();
        return;
    }
    if (part == BACKDROP) {
        emit(game, view, vec2(corner.x * 2.0 * WIDTH, corner.z * (VIEW_HEIGHT + 2) - 0.5), 0.0, 1.0);
        gl_Position.z = 0.999999;
        return;
    }
    Sector near = sector_of(game, piece.z), far = sector_of(game, is_open ? piece.w : piece.z);
    ivec3 materials = ivec3(entry(game, HEAD + SECTOR_SIZE * sector_count + side).xyz);
    // Between two skies there is no upper wall, which is how outdoor areas change height.
    bool both_sky = near.flats.y == OPEN_SKY && far.flats.y == OPEN_SKY;
    float ceiling = both_sky ? far.ceiling : near.ceiling;
    vec2 along = ends.zw - ends.xy;
    vec3 normal = part == GROUND ? vec3(0, 0, 1) : part == ROOF ? vec3(0, 0, -1) : vec3(along.y, -along.x, 0);
    vec2 span;
    bool shows;
    if (part <= MIDDLE) {
        int material = materials[part];
        bool hangs = true, is_upper_unpegged = (flags.x & 1) != 0, is_lower_unpegged = (flags.x & 2) != 0;
        float anchor;
        float top = far.ceiling < ceiling && materials[UPPER] != 0 ? max(far.ceiling, near.floor) : ceiling;
        float bottom = far.floor > near.floor && materials[LOWER] != 0 ? min(far.floor, top) : near.floor;
        if (part == UPPER) {
            span = vec2(top, ceiling);
            hangs = is_upper_unpegged;
            anchor = hangs ? near.true_ceiling : far.true_ceiling;
        } else if (part == LOWER) {
            span = vec2(near.floor, bottom);
            anchor = !is_lower_unpegged ? far.true_floor : both_sky ? far.true_ceiling : near.true_ceiling;
        } else {
            span = vec2(bottom, top);
            hangs = !is_lower_unpegged;
            anchor = hangs ? min(near.true_ceiling, far.true_ceiling) : max(near.true_floor, far.true_floor);
        }
        ivec4 shape = texelFetch(shapes, place(2 * material), 0);
        vec2 scale = look.xy * intBitsToFloat(texelFetch(shapes, place(2 * material + 1), 0).zw);
        int timer = flags.y - 1;
        float time = timer < 0 ? view.clock : entry(game, HEAD + SECTOR_SIZE * (timer / 2) + 2)[2 + timer % 2];
        vec2 shift = (offsets.xy + offsets.zw * time) * (shape.w != 0 ? abs(scale) : sign(scale));
        shift.x = (mask.x > 0 && scale.x < 0.0 ? -shift.x : shift.x) - min(scale.x, 0.0) * length(along);
        float unit = exp2(ceil(log2(float(shape.z)) - 0.0001) - SCALE_BITS);
        float step = mask.x > 0 || scale.y == 1.0 ? scale.y : floor(scale.y / unit) * unit;
        shift.y += (anchor - view.eye.z) * scale.y + view.eye.z * step + (hangs == (scale.y < 0.0) ? shape.z : 0);
        what = ivec4(game, WALL, material, 3 * side + part);
        stretch = vec4(scale.x, 0, 0, step);
        float light = mask.x > 0 ? entry(game, HEAD + SECTOR_SIZE * (piece.z + 1) - 1).x : near.light;
        paint = vec4(shift, light * (1.0 - look.w) + look.z + near.flash, 0);
        shows = material != 0 && span.y > span.x;
    } else {
        int overhead = int(part == ABOVE || part == ROOF), side_count = game_size - HEAD - SECTOR_SIZE * sector_count;
        float height = overhead == 1 ? near.ceiling : near.floor;
        span = part == BELOW ? vec2(-SKY_DEPTH, min(height, ceiling)) : part == ABOVE ? vec2(ceiling, SKY_DEPTH) : vec2(height);
        bool is_sky = near.flats[overhead] == OPEN_SKY;
        if (!is_sky) what = ivec4(game, FLOOR + overhead, near.flats[overhead], 3 * side_count + 2 * piece.z + overhead);
        take_plane(game, HEAD + SECTOR_SIZE * piece.z + 3 + 2 * overhead);
        paint.w = height;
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
flat in vec4 line, stretch, paint;
flat in ivec2 mask;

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
        int u = int(floor(mod(heading * stretch.x / radians(360.0), abs(stretch.x)) + paint.x));
        int v = int(floor((at.y - CENTRE_Y - rise) / PIXEL_ASPECT * stretch.w + paint.y + 0.001));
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
        texel = ivec2(floor(vec2(dot(ahead * ray.xy - start, along), -from.z - ahead * ray.z) * stretch.xw + paint.xy));
        normal = ivec3(127.001 * vec2(along.y, -along.x), 0);
        if (mask.x > 0) {
            ivec3 shape = shape_of(material);
            ivec2 wrapped = min(ivec2(mod(vec2(texel) + 0.5, vec2(shape.yz))), shape.yz - 1);
            if ((mask.x == 1 && wrapped.y != texel.y) || !is_opaque(shape, wrapped.x, wrapped.y)) discard;
        }
    } else {
        ahead = (paint.w - from.z) / ray.z;
        if (!is_outside) ahead = clamp(abs(ahead), 0.01, SKY_DEPTH);
        vec2 ground = from.xy + ahead * ray.xy;
        texel = ivec2(floor(vec2(dot(ground, stretch.xy), dot(ground, stretch.zw)) + paint.xy));
        normal = ivec3(0, 0, kind == FLOOR ? 127 : -127);
    }
    // The hole that shows the player, who is at the view's centre. The ground below the eye is left.
    vec3 point = from + ahead * ray - view.eye;
    bool is_in_front = dot(point.xy, view.axes[2].xy) < 0.0 && point.z > -KNEE_TO_EYE;
    if (is_outside && is_in_front && length(aside * view.parallel + view.axes[1] * KNEE_TO_EYE) < view.cut) discard;
    float depth = max(ahead + view.parallel, 0.01);
    put(kind, material, texel, depth, shade_of(paint.z, is_outside ? view.parallel : depth), what.w, mask.y, normal);
}

#endif
