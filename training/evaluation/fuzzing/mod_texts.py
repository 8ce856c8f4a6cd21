"""A sound example of each of a mod's text lumps, for the `files` suite to damage."""

MOD_TEXTS = {
    "TEXTURES": """#include "MORE1"
Texture "MINE", 128, 96
{
    XScale 2.0
    YScale 0.5
    WorldPanning
    Patch "WALL00_3", 0, 0 { FlipX Rotate 90 }
    Patch WALL00_3, 40, -8 { Style Translucent Alpha 0.5 Blend "ff 00 00", 0.3 }
    Sprite TROOA1, 64, 60 { UseOffsets Translation "112:127=[0,0,0]:[255,200,0]", "48:79=80:111" }
}
Sprite optional "TROOZ0", 40, 60 { Offset 20, 56 Sprite "TROOA1", 0, 0 }
""",
    "MAPINFO": """include "MORE1"
defaultmap { fade = "20 30 40" }
map MAP01 lookup "HUSTR_1"
{
    next = "MAP02"
    secretnext = endgame { pic = "CREDIT" }
    sky1 = "SKY3", 0.5
    music = "$MUSIC_STALKS"
    vertwallshade = 4
    smoothlighting
}
map 2 "The old way" ; a comment
next EndGameC
sky1 SKY2 0
""",
    "ANIMDEFS": """flat NUKAGE1 range NUKAGE3 tics 4
texture optional STARTAN2
    pic 1 tics 8
    pic STARTAN3 rand 4 12
    oscillate
switch doom 2 BRICK1 on sound switches/normbutn pic BRICK2 tics 0 off pic BRICK1 tics 0
warp flat FWATER1
""",
    "DECORATE": """#include "MORE1"
const int LOUD = 3;
actor Visitor : DoomImp replaces Demon 15000
{
    Scale 1.5 +FLOAT -COUNTKILL
    RenderStyle Translucent
    Alpha 0.4
    Translation "48:79=112:127", "16:47=%[0,0,0]:[0.5,1.0,2.0]"
    States
    {
    See:
        TROO AABB random(2, 4) A_Chase
        "####" "#" 0 A_Jump(64, "Missile")
        Goto Super::See+1
    }
}
actor Blaster : Pistol { Weapon.SlotNumber 3 Weapon.AmmoType "Cell" }
""",
    "DEHACKED": """Patch File for DeHackEd v3.0
Thing 12 (Imp)
Initial frame = 502
Bits = SOLID+SHOOTABLE+TRANSLUCENT+TRANSLATION1

Frame 502
Sprite number = 28
Sprite subnumber = 32769
Duration = 7
Next frame = 174

Weapon 1 (Pistol)
Ammo type = 2
Shooting frame = 52

Text 4 4
TROOSARG
[CODEPTR]
Frame 174 = Chase
[STRINGS]
HUSTR_1 = The \\
  first
""",
}
