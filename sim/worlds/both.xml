<?xml version="1.0" encoding="UTF-8"?>
<Levels>
  <Level1>
    <Description>
      <Line value="Upstairs, downstairs: the circle jumps, the rectangle crawls." />
    </Description>
    <BallStartingPosition X="160" Y="400" />
    <SquareStartingPosition X="160" Y="710" />
    <Collectibles>
      <Collectible X="480" Y="200" />
      <Collectible X="1100" Y="190" />
      <Collectible X="640" Y="728" />
      <Collectible X="1160" Y="620" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="1200" height="32" X="40" Y="440" centered="false" />
      <Obstacle width="360" height="160" X="880" Y="280" centered="false" />
      <Obstacle width="320" height="224" X="480" Y="472" centered="false" />
    </BlackObstacles>
    <TimeLimit value="60" />
  </Level1>
  <Level2>
    <Description>
      <Line value="Own colours: each has a room that the other cannot enter." />
    </Description>
    <BallStartingPosition X="520" Y="720" />
    <SquareStartingPosition X="760" Y="710" />
    <Collectibles>
      <Collectible X="120" Y="712" />
      <Collectible X="200" Y="330" />
      <Collectible X="1160" Y="712" />
      <Collectible X="1040" Y="580" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="320" height="32" X="40" Y="456" centered="false" />
      <Obstacle width="320" height="32" X="920" Y="456" centered="false" />
    </BlackObstacles>
    <GreenObstacles>
      <Obstacle width="32" height="272" X="328" Y="488" centered="false" />
    </GreenObstacles>
    <YellowObstacles>
      <Obstacle width="32" height="272" X="920" Y="488" centered="false" />
    </YellowObstacles>
    <TimeLimit value="70" />
  </Level2>
  <Level3>
    <Description>
      <Line value="Two towers: the circle climbs while the rectangle drops." />
    </Description>
    <BallStartingPosition X="120" Y="720" />
    <SquareStartingPosition X="1140" Y="150" />
    <Collectibles>
      <Collectible X="480" Y="470" />
      <Collectible X="120" Y="260" />
      <Collectible X="480" Y="110" />
      <Collectible X="740" Y="150" />
      <Collectible X="1160" Y="330" />
      <Collectible X="760" Y="712" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="32" height="720" X="624" Y="40" centered="false" />
      <Obstacle width="248" height="32" X="376" Y="544" centered="false" />
      <Obstacle width="240" height="32" X="40" Y="336" centered="false" />
      <Obstacle width="240" height="32" X="656" Y="200" centered="false" />
      <Obstacle width="272" height="32" X="968" Y="200" centered="false" />
      <Obstacle width="440" height="32" X="800" Y="480" centered="false" />
    </BlackObstacles>
    <TimeLimit value="90" />
  </Level3>
</Levels>
