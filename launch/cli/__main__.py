from geofriends.launch.cli import main

main()
