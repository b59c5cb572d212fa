// Draws a level and its characters, for the viewer and for the players' page.

import { sizedContext } from "./dom.js";

// Makes the canvas as large as its box allows. The pen's units are the game's pixels.
export function fitArena(canvas, box, { arena }) {
  const scale = Math.min(box.clientWidth / arena.width, box.clientHeight / arena.height);
  const [width, height] = [arena.width * scale, arena.height * scale];
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const pen = sizedContext(canvas, width, height);
  pen.scale(scale, scale);
  pen.lineJoin = pen.lineCap = "round";
  return pen;
}

// Each colour is one shape, so that no seam shows where two obstacles meet.
export function drawObstacles(pen, { colors, arena: { width, height, border } }, level) {
  for (const color of ["yellow", "green", "black"]) {
    pen.beginPath();
    for (const each of level.obstacles.filter((each) => each.color === color)) {
      const [dx, dy] = [each.width ? 0 : 1, each.height ? 0 : 1]; // a line is drawn 2 px thick
      pen.rect(each.x - dx, each.y - dy, each.width + 2 * dx, each.height + 2 * dy);
    }
    const walls = [[0, 0, width, border], [0, height - border, width, border], [0, 0, border, height], [width - border, 0, border, height]];
    if (color === "black") for (const wall of walls) pen.rect(...wall);
    paint(pen, colors[color]);
  }
}

export function drawDiamond(pen, { diamond }, [x, y], fill, share = 1) {
  drawBox(pen, { x, y, angle: diamond.angle, width: share * diamond.side, height: share * diamond.side }, fill);
}

// The circle has a spot, which shows how it spins.
export function drawCharacters(pen, { colors }, { circle, rectangle }, spot = colors.black) {
  if (rectangle) drawBox(pen, rectangle, colors.rectangle, colors.black);
  if (!circle) return;
  const { x, y, radius, angle } = circle;
  drawDisc(pen, x, y, radius, colors.circle, colors.black);
  drawDisc(pen, x + 0.7 * radius * Math.cos(angle), y + 0.7 * radius * Math.sin(angle), radius / 9, spot);
}

export function paint(pen, fill, outline, width = 2) {
  Object.assign(pen, { fillStyle: fill ?? "#0000", strokeStyle: outline ?? "#0000", lineWidth: width });
  if (fill) pen.fill();
  if (outline) pen.stroke();
}

function drawBox(pen, { x, y, width, height, angle }, fill, outline) {
  pen.save();
  pen.translate(x, y);
  pen.rotate(angle);
  pen.beginPath();
  pen.roundRect(-width / 2, -height / 2, width, height, 3);
  paint(pen, fill, outline);
  pen.restore();
}

export function drawDisc(pen, x, y, radius, fill, outline) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  paint(pen, fill, outline);
}
