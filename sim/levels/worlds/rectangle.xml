<?xml version="1.0" encoding="UTF-8"?>
<Levels>
  <Level1>
    <Description>
      <Line value="There and back: slide along the shelf, fall off its end and turn round." />
    </Description>
    <BallStartingPosition X="-5000" Y="-5000" />
    <SquareStartingPosition X="120" Y="376" />
    <Collectibles>
      <Collectible X="480" Y="390" />
      <Collectible X="820" Y="300" />
      <Collectible X="1150" Y="710" />
      <Collectible X="640" Y="620" />
      <Collectible X="130" Y="710" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="880" height="32" X="40" Y="440" centered="false" />
    </BlackObstacles>
    <GreenObstacles />
    <YellowObstacles />
    <TimeLimit value="60" />
  </Level1>
  <Level2>
    <Description>
      <Line value="Low roofs: flatten to pass under them, and stretch for what hangs between." />
    </Description>
    <BallStartingPosition X="-5000" Y="-5000" />
    <SquareStartingPosition X="120" Y="710" />
    <Collectibles>
      <Collectible X="200" Y="570" />
      <Collectible X="400" Y="725" />
      <Collectible X="640" Y="560" />
      <Collectible X="880" Y="725" />
      <Collectible X="1140" Y="590" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="160" height="252" X="320" Y="440" centered="false" />
      <Obstacle width="160" height="252" X="800" Y="440" centered="false" />
      <Obstacle width="640" height="32" X="320" Y="408" centered="false" />
    </BlackObstacles>
    <GreenObstacles />
    <YellowObstacles />
    <TimeLimit value="60" />
  </Level2>
  <Level3>
    <Description>
      <Line value="Letterboxes: cross each slot lying flat, then come back and drop through it tall." />
    </Description>
    <BallStartingPosition X="-5000" Y="-5000" />
    <SquareStartingPosition X="120" Y="176" />
    <Collectibles>
      <Collectible X="1140" Y="130" />
      <Collectible X="140" Y="400" />
      <Collectible X="640" Y="690" />
      <Collectible X="1140" Y="600" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="760" height="32" X="40" Y="240" centered="false" />
      <Obstacle width="360" height="32" X="880" Y="240" centered="false" />
      <Obstacle width="360" height="32" X="40" Y="500" centered="false" />
      <Obstacle width="760" height="32" X="480" Y="500" centered="false" />
    </BlackObstacles>
    <GreenObstacles />
    <YellowObstacles />
    <TimeLimit value="80" />
  </Level3>
  <Level4>
    <Description>
      <Line value="The pyramid: stand tall and tip over onto each step." />
    </Description>
    <BallStartingPosition X="-5000" Y="-5000" />
    <SquareStartingPosition X="120" Y="710" />
    <Collectibles>
      <Collectible X="400" Y="600" />
      <Collectible X="680" Y="470" />
      <Collectible X="1160" Y="700" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="720" height="48" X="320" Y="712" centered="false" />
      <Obstacle width="240" height="48" X="560" Y="664" centered="false" />
    </BlackObstacles>
    <GreenObstacles />
    <YellowObstacles />
    <TimeLimit value="70" />
  </Level4>
  <Level5>
    <Description>
      <Line value="True colours: yellow is solid for the rectangle, and green is thin air." />
    </Description>
    <BallStartingPosition X="-5000" Y="-5000" />
    <SquareStartingPosition X="120" Y="270" />
    <Collectibles>
      <Collectible X="420" Y="260" />
      <Collectible X="1140" Y="200" />
      <Collectible X="900" Y="700" />
      <Collectible X="130" Y="600" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="280" height="32" X="40" Y="320" centered="false" />
      <Obstacle width="280" height="32" X="960" Y="320" centered="false" />
    </BlackObstacles>
    <GreenObstacles>
      <Obstacle width="360" height="32" X="320" Y="320" centered="false" />
      <Obstacle width="200" height="32" X="760" Y="320" centered="false" />
      <Obstacle width="160" height="132" X="300" Y="560" centered="false" />
    </GreenObstacles>
    <YellowObstacles>
      <Obstacle width="80" height="32" X="680" Y="320" centered="false" />
      <Obstacle width="64" height="280" X="520" Y="40" centered="false" />
      <Obstacle width="120" height="200" X="840" Y="560" centered="false" />
    </YellowObstacles>
    <TimeLimit value="70" />
  </Level5>
  <Level6>
    <Description>
      <Line value="The leap: only a run-up clears the chasm." />
    </Description>
    <BallStartingPosition X="-5000" Y="-5000" />
    <SquareStartingPosition X="120" Y="190" />
    <Collectibles>
      <Collectible X="300" Y="110" />
      <Collectible X="900" Y="320" />
      <Collectible X="1160" Y="700" />
      <Collectible X="480" Y="600" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="440" height="32" X="40" Y="240" centered="false" />
      <Obstacle width="380" height="32" X="660" Y="380" centered="false" />
      <Obstacle width="48" height="280" X="660" Y="412" centered="false" />
      <Obstacle width="48" height="280" X="992" Y="412" centered="false" />
    </BlackObstacles>
    <GreenObstacles />
    <YellowObstacles />
    <TimeLimit value="60" />
  </Level6>
  <Level7>
    <Description>
      <Line value="No way back: every fall is final, so the order of the diamonds matters." />
    </Description>
    <BallStartingPosition X="-5000" Y="-5000" />
    <SquareStartingPosition X="640" Y="150" />
    <Collectibles>
      <Collectible X="120" Y="130" />
      <Collectible X="1160" Y="130" />
      <Collectible X="1150" Y="340" />
      <Collectible X="330" Y="400" />
      <Collectible X="130" Y="600" />
      <Collectible X="900" Y="700" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="400" height="32" X="40" Y="200" centered="false" />
      <Obstacle width="720" height="32" X="520" Y="200" centered="false" />
      <Obstacle width="1000" height="32" X="240" Y="460" centered="false" />
      <Obstacle width="240" height="40" X="560" Y="420" centered="false" />
      <Obstacle width="120" height="72" X="640" Y="620" centered="false" />
    </BlackObstacles>
    <GreenObstacles />
    <YellowObstacles />
    <TimeLimit value="90" />
  </Level7>
  <Level8>
    <Description>
      <Line value="The grand tour: steps, a leap, a slot, a diamond in mid-air and a tunnel." />
    </Description>
    <BallStartingPosition X="-5000" Y="-5000" />
    <SquareStartingPosition X="110" Y="230" />
    <Collectibles>
      <Collectible X="400" Y="110" />
      <Collectible X="1170" Y="300" />
      <Collectible X="980" Y="480" />
      <Collectible X="800" Y="590" />
      <Collectible X="130" Y="560" />
    </Collectibles>
    <BlackObstacles>
      <Obstacle width="680" height="32" X="40" Y="280" centered="false" />
      <Obstacle width="200" height="40" X="300" Y="240" centered="false" />
      <Obstacle width="120" height="32" X="820" Y="360" centered="false" />
      <Obstacle width="220" height="32" X="1020" Y="360" centered="false" />
      <Obstacle width="280" height="48" X="40" Y="712" centered="false" />
    </BlackObstacles>
    <GreenObstacles>
      <Obstacle width="120" height="172" X="560" Y="520" centered="false" />
    </GreenObstacles>
    <YellowObstacles>
      <Obstacle width="80" height="32" X="940" Y="360" centered="false" />
      <Obstacle width="48" height="240" X="600" Y="40" centered="false" />
    </YellowObstacles>
    <TimeLimit value="120" />
  </Level8>
</Levels>
