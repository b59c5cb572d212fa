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
  <Level4>
    <Description>
      <Line value="Leg up: the circle jumps from the tall rectangle." />
    </Description>
    <BallStartingPosition X="160" Y="720" />
    <SquareStartingPosition X="400" Y="710" />
    <Collectibles>
      <Collectible X="560" Y="170" />
      <Collectible X="960" Y="170" />
    </Collectibles>
    <TimeLimit value="80" />
  </Level4>
  <Level5>
    <Description>
      <Line value="Top shelf: after a lift, each has a diamond of its own." />
    </Description>
    <BallStartingPosition X="480" Y="720" />
    <SquareStartingPosition X="700" Y="710" />
    <Collectibles>
      <Collectible X="1140" Y="250" />
      <Collectible X="100" Y="728" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="320" height="32" X="920" Y="300" centered="false" />
      <Obstacle width="280" height="656" X="40" Y="40" centered="false" />
    </BlackObstacles>
    <TimeLimit value="70" />
  </Level5>
  <Level6>
    <Description>
      <Line value="Ferry: the rectangle carries the circle over a yellow bridge." />
    </Description>
    <BallStartingPosition X="90" Y="240" />
    <SquareStartingPosition X="250" Y="230" />
    <Collectibles>
      <Collectible X="680" Y="180" />
      <Collectible X="1190" Y="230" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="320" height="480" X="40" Y="280" centered="false" />
      <Obstacle width="56" height="200" X="360" Y="560" centered="false" />
      <Obstacle width="240" height="480" X="1000" Y="280" centered="false" />
    </BlackObstacles>
    <GreenObstacles>
      <Obstacle width="640" height="24" X="360" Y="280" centered="false" />
      <Obstacle width="24" height="240" X="1096" Y="40" centered="false" />
    </GreenObstacles>
    <TimeLimit value="80" />
  </Level6>
  <Level7>
    <Description>
      <Line value="Catch: the circle jumps through the yellow floor, and the rectangle slides under it." />
    </Description>
    <BallStartingPosition X="640" Y="720" />
    <SquareStartingPosition X="300" Y="490" />
    <Collectibles>
      <Collectible X="340" Y="110" />
      <Collectible X="940" Y="110" />
    </Collectibles>
    <GreenObstacles>
      <Obstacle width="1200" height="16" X="40" Y="540" centered="false" />
    </GreenObstacles>
    <TimeLimit value="90" />
  </Level7>
  <Level8>
    <Description>
      <Line value="Mind the drop: the rectangle cannot come back, so it helps first." />
    </Description>
    <BallStartingPosition X="300" Y="580" />
    <SquareStartingPosition X="680" Y="570" />
    <Collectibles>
      <Collectible X="180" Y="70" />
      <Collectible X="1180" Y="712" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="780" height="140" X="40" Y="620" centered="false" />
    </BlackObstacles>
    <YellowObstacles>
      <Obstacle width="24" height="720" X="1060" Y="40" centered="false" />
    </YellowObstacles>
    <TimeLimit value="80" />
  </Level8>
  <Level9>
    <Description>
      <Line value="Stepping stone: the rectangle climbs over the circle." />
    </Description>
    <BallStartingPosition X="480" Y="720" />
    <SquareStartingPosition X="200" Y="710" />
    <Collectibles>
      <Collectible X="1180" Y="616" />
      <Collectible X="860" Y="380" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="520" height="96" X="720" Y="664" centered="false" />
    </BlackObstacles>
    <YellowObstacles>
      <Obstacle width="24" height="624" X="1060" Y="40" centered="false" />
    </YellowObstacles>
    <TimeLimit value="70" />
  </Level9>
  <Level10>
    <Description>
      <Line value="After you: there is one place to pass each other." />
    </Description>
    <BallStartingPosition X="280" Y="720" />
    <SquareStartingPosition X="1000" Y="710" />
    <Collectibles>
      <Collectible X="90" Y="712" />
      <Collectible X="1190" Y="712" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="400" height="608" X="40" Y="40" centered="false" />
      <Obstacle width="400" height="480" X="440" Y="40" centered="false" />
      <Obstacle width="400" height="608" X="840" Y="40" centered="false" />
    </BlackObstacles>
    <GreenObstacles>
      <Obstacle width="24" height="112" X="1096" Y="648" centered="false" />
    </GreenObstacles>
    <YellowObstacles>
      <Obstacle width="24" height="112" X="160" Y="648" centered="false" />
    </YellowObstacles>
    <TimeLimit value="80" />
  </Level10>
  <Level11>
    <Description>
      <Line value="Give and take: a lift, a step, and a lift again." />
    </Description>
    <BallStartingPosition X="120" Y="720" />
    <SquareStartingPosition X="340" Y="710" />
    <Collectibles>
      <Collectible X="200" Y="170" />
      <Collectible X="1160" Y="170" />
      <Collectible X="1180" Y="616" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="560" height="96" X="680" Y="664" centered="false" />
      <Obstacle width="200" height="24" X="1040" Y="220" centered="false" />
    </BlackObstacles>
    <YellowObstacles>
      <Obstacle width="24" height="420" X="1040" Y="244" centered="false" />
    </YellowObstacles>
    <TimeLimit value="120" />
  </Level11>
</Levels>
