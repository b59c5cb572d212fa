<Levels>
  <Level1>
    <BallStartingPosition X="200" Y="720" />
    <SquareStartingPosition X="-1000" Y="-1000" />
    <Collectibles><Collectible X="300" Y="560" /><Collectible X="900" Y="400" /></Collectibles>
    <TimeLimit value="20" />
  </Level1>
  <Level2>
    <BallStartingPosition X="500" Y="720" />
    <SquareStartingPosition X="-1000" Y="-1000" />
    <Collectibles><Collectible X="400" Y="560" /><Collectible X="800" Y="600" /></Collectibles>
    <TimeLimit value="20" />
  </Level2>
  <Level3>
    <BallStartingPosition X="1100" Y="720" />
    <SquareStartingPosition X="-1000" Y="-1000" />
    <Collectibles><Collectible X="500" Y="380" /><Collectible X="950" Y="420" /></Collectibles>
    <TimeLimit value="20" />
  </Level3>
</Levels>
