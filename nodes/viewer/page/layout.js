// Places nodes and topics in columns, as in Sugiyama's method: the game, the controllers, the planners,
// and between them their topics. An edge that skips a column passes through a bend in it.

const GAP = 50; // px between columns
const PITCH = { node: 64, topic: 42 }; // px between the centres in a column
const SWEEPS = 12;

// Each vertex has a `column` and a `width`, and each edge is { from, to }. It gives the vertices an x and a y,
// and answers with the edges between neighbouring columns.
export function layOut(vertices, edges) {
  const bends = new Map();
  const links = edges.flatMap((edge) => {
    const way = Math.sign(edge.to.column - edge.from.column);
    const topic = [edge.from, edge.to].find(({ column }) => column % 2);
    const chain = [edge.from];
    for (let column = edge.from.column + way; column !== edge.to.column; column += way) {
      const key = `${topic.name} ${way} ${column}`; // a topic's edges share their bends
      if (!bends.has(key)) bends.set(key, { name: key, column, width: 0, isBend: true });
      chain.push(bends.get(key));
    }
    chain.push(edge.to);
    return chain.slice(1).map((to, i) => ({ from: chain[i], to, edge }));
  });

  const all = [...vertices, ...bends.values()];
  const columns = [0, 1, 2, 3, 4].map((i) => all.filter(({ column }) => column === i)).filter((each) => each.length);
  let left = 0;
  for (const column of columns) {
    const width = Math.max(...column.map((vertex) => vertex.width));
    const placed = column.filter(({ isBend }) => !isBend);
    for (const vertex of column) Object.assign(vertex, { x: left + width / 2, y: 0, room: width });
    placed.forEach((vertex, i) => (vertex.y = (i - (placed.length - 1) / 2) * 200));
    left += width + GAP;
  }
  const topicsFirst = columns.toSorted((a, b) => (b[0].column % 2) - (a[0].column % 2));
  for (let sweep = 0; sweep < SWEEPS; sweep++) for (const column of topicsFirst) settle(column, links);
  return links;
}

// Moves each vertex as near to the mean of its neighbours as the others leave room for.
function settle(column, links) {
  const pitch = column[0].column % 2 ? PITCH.topic : PITCH.node;
  const neighbours = (vertex) => links.flatMap(({ from, to }) => (from === vertex ? [to] : to === vertex ? [from] : []));
  const joined = column.filter((vertex) => neighbours(vertex).length);
  for (const vertex of joined) vertex.y = neighbours(vertex).reduce((sum, { y }) => sum + y, 0) / neighbours(vertex).length;
  const runs = []; // of vertices that touch
  for (const vertex of joined.sort((a, b) => a.y - b.y)) {
    let run = { top: vertex.y, members: [vertex] };
    while (runs.length && runs.at(-1).top + runs.at(-1).members.length * pitch > run.top) {
      const above = runs.pop();
      const [m, n] = [above.members.length, run.members.length];
      run = { top: (above.top * m + (run.top - m * pitch) * n) / (m + n), members: [...above.members, ...run.members] };
    }
    runs.push(run);
  }
  for (const { top, members } of runs) members.forEach((vertex, i) => (vertex.y = top + i * pitch));
  const bottom = joined.at(-1)?.y ?? 0;
  column.filter((vertex) => !joined.includes(vertex)).forEach((vertex, i) => (vertex.y = bottom + (i + 1.4) * pitch));
}
