// Actors, an instance each. They face the screen, and cover whole columns as Doom's do.

#ifdef VERTEX

in vec3 stance;
in vec2 size;    // of a texel, in map units
in ivec4 who;    // game, row in the state, sector, material; that is negative if mirrored
in ivec2 look;   // whether bright, style
flat out ivec4 what, tone;  // game, row, material, style; shade, first column, the column after the last
flat out vec3 rows;         // v at the screen's top, texels a row, depth

const float LIFT = 24.0;  // towards a tilted camera, or a sprite would lean into the wall behind it

void main() {
    int game = who.x, material = abs(who.w);
    View view = view_of(game);
    ivec3 shape = shape_of(material);
    ivec2 origin = texelFetch(shapes, place(2 * material + 1), 0).xy;
    vec3 point = (stance - view.eye) * view.axes;
    Sector sector = sector_of(game, who.z);
    float w = distance_of(view, point.z);
    float edge = point.x / size.x - (who.w < 0 ? shape.y - origin.x - 1 : origin.x);
    vec2 columns = floor(CENTRE_X + vec2(edge, edge + shape.y) * FOCAL_X * size.x / w);
    float step = w / size.y / FOCAL_Y, top = point.y / size.y + origin.y + (1.0 - CENTRE_Y) * step;
    int shade = look.x != 0 && (sector.flags & 1) == 0 ? 0 : shade_of(sector.actor_light, w);
    what = ivec4(game, who.y, who.w, look.y);
    tone = ivec4(shade, columns, 0);
    rows = vec3(top, step, max(point.z + view.parallel, 0.01));
    if (w < NEAREST_SPRITE) {
        emit_nothing();
        return;
    }
    vec2 screen = vec2(columns[gl_VertexID & 1] - 0.5, ceil(((gl_VertexID >> 1) * shape.z - top) / step) + 0.5);
    if ((sector.flags & 2) != 0) {  // the surface of deep water hides what is beyond it
        vec2 heights = vec2(sector.ceiling, sector.floor) - stance.z + point.y;
        vec2 ends = floor(CENTRE_Y - heights * FOCAL_Y / w) + 0.5;
        screen.y = clamp(screen.y, ends.x, max(ends.x, ends.y));
    }
    float ahead = point.z - LIFT * abs(view.axes[2].z);
    w = distance_of(view, max(ahead, 1.0));
    emit(game, view, screen * w, view.parallel > 0.0 ? ahead : w, w);
}

#else

flat in ivec4 what, tone;
flat in vec3 rows;

void main() {
    ivec3 shape = shape_of(abs(what.z));
    vec2 at = pixel_of(what.x);
    int u = (int(at.x) - tone.y) * shape.y / (tone.z - tone.y);
    int v = clamp(int(rows.x + at.y * rows.y), 0, shape.z - 1);
    if (what.z < 0) u = shape.y - 1 - u;
    if (!is_opaque(shape, u, v)) discard;
    put(ACTOR, abs(what.z), ivec2(u, v), rows.z, tone.x, what.y, what.w, ivec3(0));
}

#endif
