<Levels>
  <Level1>
    <TimeLimit value="10"/>
    <BallStartingPosition X="200" Y="720"/>
    <Collectibles><Collectible X="500" Y="720"/></Collectibles>
  </Level1>
  <Level2>
    <TimeLimit value="1"/>
    <BallStartingPosition X="200" Y="720"/>
    <Collectibles><Collectible X="1100" Y="720"/></Collectibles>
  </Level2>
</Levels>
