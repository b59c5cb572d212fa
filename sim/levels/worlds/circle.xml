<?xml version="1.0" encoding="UTF-8"?>
<Levels>
  <Level1>
    <Description>
      <Line value="First steps: roll, then jump up two terraces." />
    </Description>
    <BallStartingPosition X="120" Y="720" />
    <SquareStartingPosition X="-1000" Y="-1000" />
    <Collectibles>
      <Collectible X="320" Y="712" />
      <Collectible X="600" Y="400" />
      <Collectible X="1080" Y="440" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="720" height="120" X="520" Y="640" centered="false" />
      <Obstacle width="360" height="120" X="880" Y="520" centered="false" />
    </BlackObstacles>
    <TimeLimit value="40" />
  </Level1>
  <Level2>
    <Description>
      <Line value="The arch: a diamond under it, one on it and one high above." />
    </Description>
    <BallStartingPosition X="120" Y="720" />
    <SquareStartingPosition X="-1000" Y="-1000" />
    <Collectibles>
      <Collectible X="640" Y="712" />
      <Collectible X="640" Y="200" />
      <Collectible X="480" Y="472" />
      <Collectible X="1160" Y="520" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="480" height="32" X="400" Y="528" centered="false" />
      <Obstacle width="48" height="64" X="400" Y="560" centered="false" />
      <Obstacle width="48" height="64" X="832" Y="560" centered="false" />
    </BlackObstacles>
    <TimeLimit value="60" />
  </Level2>
  <Level3>
    <Description>
      <Line value="Downhill: each drop is for good, so leave nothing behind." />
    </Description>
    <BallStartingPosition X="400" Y="160" />
    <SquareStartingPosition X="-1000" Y="-1000" />
    <Collectibles>
      <Collectible X="104" Y="152" />
      <Collectible X="1160" Y="120" />
      <Collectible X="1176" Y="360" />
      <Collectible X="104" Y="560" />
      <Collectible X="1000" Y="712" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="880" height="32" X="40" Y="200" centered="false" />
      <Obstacle width="920" height="32" X="320" Y="408" centered="false" />
      <Obstacle width="800" height="32" X="40" Y="608" centered="false" />
    </BlackObstacles>
    <TimeLimit value="70" />
  </Level3>
  <Level4>
    <Description>
      <Line value="Colours: the circle passes through yellow and stands on green." />
    </Description>
    <BallStartingPosition X="120" Y="720" />
    <SquareStartingPosition X="-1000" Y="-1000" />
    <Collectibles>
      <Collectible X="400" Y="700" />
      <Collectible X="640" Y="470" />
      <Collectible X="1080" Y="270" />
      <Collectible X="200" Y="200" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="320" height="32" X="40" Y="280" centered="false" />
    </BlackObstacles>
    <GreenObstacles>
      <Obstacle width="96" height="200" X="352" Y="560" centered="false" />
      <Obstacle width="96" height="200" X="832" Y="560" centered="false" />
      <Obstacle width="160" height="120" X="1000" Y="200" centered="false" />
    </GreenObstacles>
    <YellowObstacles>
      <Obstacle width="384" height="32" X="448" Y="528" centered="false" />
      <Obstacle width="320" height="32" X="920" Y="320" centered="false" />
    </YellowObstacles>
    <TimeLimit value="70" />
  </Level4>
  <Level5>
    <Description>
      <Line value="Switchback: climb the shelves from side to side." />
    </Description>
    <BallStartingPosition X="640" Y="720" />
    <SquareStartingPosition X="-1000" Y="-1000" />
    <Collectibles>
      <Collectible X="1160" Y="520" />
      <Collectible X="120" Y="340" />
      <Collectible X="1160" Y="150" />
      <Collectible X="640" Y="100" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="480" height="32" X="760" Y="584" centered="false" />
      <Obstacle width="520" height="32" X="40" Y="408" centered="false" />
      <Obstacle width="480" height="32" X="760" Y="232" centered="false" />
    </BlackObstacles>
    <TimeLimit value="90" />
  </Level5>
  <Level6>
    <Description>
      <Line value="The moat: clear it both ways before the last diamond at its bottom." />
    </Description>
    <BallStartingPosition X="200" Y="330" />
    <SquareStartingPosition X="-1000" Y="-1000" />
    <Collectibles>
      <Collectible X="640" Y="110" />
      <Collectible X="1160" Y="328" />
      <Collectible X="104" Y="130" />
      <Collectible X="640" Y="712" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="440" height="384" X="40" Y="376" centered="false" />
      <Obstacle width="440" height="384" X="800" Y="376" centered="false" />
    </BlackObstacles>
    <TimeLimit value="70" />
  </Level6>
  <Level7>
    <Description>
      <Line value="The temple: climb to its roof; the way in is the skylight or the yellow door." />
    </Description>
    <BallStartingPosition X="100" Y="720" />
    <SquareStartingPosition X="-1000" Y="-1000" />
    <Collectibles>
      <Collectible X="264" Y="470" />
      <Collectible X="940" Y="290" />
      <Collectible X="640" Y="530" />
      <Collectible X="640" Y="712" />
      <Collectible X="1160" Y="712" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="136" height="32" X="200" Y="544" centered="false" />
      <Obstacle width="224" height="32" X="336" Y="360" centered="false" />
      <Obstacle width="304" height="32" X="720" Y="360" centered="false" />
      <Obstacle width="32" height="368" X="336" Y="392" centered="false" />
      <Obstacle width="32" height="208" X="992" Y="392" centered="false" />
      <Obstacle width="240" height="32" X="520" Y="592" centered="false" />
    </BlackObstacles>
    <GreenObstacles>
      <Obstacle width="32" height="160" X="992" Y="600" centered="false" />
    </GreenObstacles>
    <TimeLimit value="100" />
  </Level7>
  <Level8>
    <Description>
      <Line value="Stepping stones: narrow landings, and one long way back up." />
    </Description>
    <BallStartingPosition X="300" Y="720" />
    <SquareStartingPosition X="-1000" Y="-1000" />
    <Collectibles>
      <Collectible X="248" Y="336" />
      <Collectible X="456" Y="344" />
      <Collectible X="712" Y="130" />
      <Collectible X="952" Y="352" />
      <Collectible X="1176" Y="250" />
      <Collectible X="1176" Y="712" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="136" height="176" X="40" Y="584" centered="false" />
      <Obstacle width="104" height="32" X="200" Y="400" centered="false" />
      <Obstacle width="96" height="32" X="408" Y="408" centered="false" />
      <Obstacle width="96" height="32" X="664" Y="392" centered="false" />
      <Obstacle width="96" height="32" X="904" Y="416" centered="false" />
      <Obstacle width="112" height="32" X="1128" Y="400" centered="false" />
    </BlackObstacles>
    <GreenObstacles>
      <Obstacle width="48" height="320" X="432" Y="440" centered="false" />
      <Obstacle width="48" height="336" X="688" Y="424" centered="false" />
      <Obstacle width="48" height="312" X="928" Y="448" centered="false" />
    </GreenObstacles>
    <TimeLimit value="120" />
  </Level8>
</Levels>
