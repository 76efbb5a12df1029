/* The page's style sheet. A class bN gives its element the colour of band N. */
#include "page.h"

static const char rules[] =
    ":root{color-scheme:light dark;--page:#fff;--ink:#1b2028;--faint:#59626f;--rule:#dde1e7;"
    "--well:#eef0f4;--alarm:#c0232c;--alarm-well:#fdf0f0}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#14171c;--ink:#e7eaee;--faint:#9ba5b3;"
    "--rule:#303640;--well:#242932;--alarm:#ff8585;--alarm-well:#2c1b1e}}\n"
    ".b0{--band:#3d7fd6}.b1{--band:#eb9b34}.b2{--band:#2ea58a}.b3{--band:#9a6fd0}\n"
    ".b4{--band:#62bde6}.b5{--band:#d977a8}.b6{--band:#a9b342}.b7{--band:#929baa}\n"

    "*{box-sizing:border-box}\n"
    "body{max-width:68rem;margin:0 auto;padding:1.5rem clamp(.75rem,3vw,2rem) 2.5rem;"
    "background:var(--page);color:var(--ink);font:15px/1.45 system-ui,sans-serif;"
    "font-variant-numeric:tabular-nums;overflow-wrap:anywhere}\n"
    "h1{font-size:1.4rem;margin:0}h2{font-size:1.05rem;margin:1.6rem 0 .4rem}p{margin:.3rem 0}\n"
    ".note,dt,th{color:var(--faint);font-size:.85rem;font-weight:400}\n"
    "#refusal{margin:1rem 0;padding:.5rem .9rem;border-left:4px solid var(--alarm);"
    "background:var(--alarm-well)}#refusal b{color:var(--alarm)}\n"
    "dl{display:flex;flex-wrap:wrap;gap:.5rem 2.5rem;margin:1rem 0}\n"
    "dd{margin:0;font-size:1.25rem;font-weight:600}\n"

    "svg{display:block;width:100%;height:100%;overflow:visible}\n"
    "svg *{vector-effect:non-scaling-stroke}\n"
    ".plot{position:relative;margin-left:4.6rem}\n"
    ".plot>span{position:absolute;color:var(--faint);font-size:.75rem;white-space:nowrap}\n"
    ".plot>.y{right:100%;padding-right:.5rem;transform:translateY(-50%)}\n"
    ".plot>.x{top:100%;padding-top:.2rem}\n"
    ".legend{display:flex;flex-wrap:wrap;gap:.1rem 1.1rem;margin:0;padding:0;list-style:none;"
    "font-size:.85rem}\n"
    "i{display:inline-block;width:.75em;height:.75em;margin-right:.45em;border-radius:2px;"
    "background:var(--band)}\n"
    "i.line{width:1.3em;height:.35em;border-radius:0;border-top:2px solid;background:none}\n"
    "i.limit{border-top-style:dashed;color:var(--alarm)}\n"
    "i.moment{width:0;border-left:2px dotted;border-radius:0}\n"
    "i.refused{width:3px;border-radius:0;background:var(--alarm)}\n"

    "#timeline{height:clamp(11rem,30vw,16rem);margin-top:1rem;margin-bottom:1.9rem}\n"
    ".band{fill:var(--band)}.cache{fill:var(--well)}.swing{fill:var(--page);opacity:.4}\n"
    ".grid{stroke:var(--rule)}.reserved{fill:none;stroke:var(--ink);stroke-width:1.5}\n"
    ".limit{stroke:var(--alarm);stroke-width:1.5;stroke-dasharray:6 4}\n"
    ".refused{stroke:var(--alarm);stroke-width:3}.moment{stroke:var(--ink);stroke-dasharray:2 3}\n"
    ".steps{fill:transparent}.steps :hover{fill:var(--ink);opacity:.3}\n"

    "#map{height:11rem;margin-top:.7rem;margin-bottom:.5rem}\n"
    ".piece{fill:var(--band)}.piece:hover{fill:var(--ink)}\n"
    ".wide{stroke:var(--page);stroke-width:.6}.region{stroke:var(--ink)}\n"
    ".request{fill:var(--alarm-well);stroke:var(--alarm);stroke-width:1.5;stroke-dasharray:4 3}\n"

    "table{width:100%;border-collapse:collapse}\n"
    "th,td{padding:.25rem 0 .25rem 1rem;border-bottom:1px solid var(--rule);text-align:right;"
    "white-space:nowrap}\n"
    "tr>:first-child{width:50%;padding-left:0;text-align:left;white-space:normal}\n"
    ".bar{width:25%}.bar div{height:.55rem;border-radius:2px;background:var(--band)}\n"
    "footer{margin-top:1.5rem}\n"
    "@media(max-width:36rem){.bar,.x.inner{display:none}th,td{padding-left:.6rem}}\n";

void draw_style(FILE *page)
{
    fprintf(page, "<style>\n%s</style>\n", rules);
}
