// Opens level 1 as the game's menu does, for agents of Circle, Rectangle or Both, and plays half a second.
// It then prints the characters' speeds, and stays until its input closes.
using System;
using System.Linq;
using System.Reflection;
using FarseerGames.FarseerPhysics.Dynamics;
using GeometryFriends.AI;
using GeometryFriends.XNAStub;

static class Menu {
    const BindingFlags Any = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;
    static readonly Assembly Game = typeof(Moves).Assembly;

    static void Main(string[] agents) {
        var program = Game.GetType("GeometryFriends.Program");
        program.GetField("quickStartup", Any).SetValue(null, new[] { "-st", "0", "1" });
        program.GetProperty("HasFixedTimeStep").SetValue(null, true);
        var engine = Activator.CreateInstance(Game.GetType("GeometryFriends.Engine"), null, true, 1f, 1, false);
        Call(engine, "Initialize");
        var screens = Get(engine, "screenManager");
        var type = Game.GetType("GeometryFriends.Levels.SinglePlayerLevel");
        var who = Enum.Parse(type.GetNestedType("AgentsToRun", Any), agents[0]);
        var level = Activator.CreateInstance(type, 1, Get(engine, "agentPane"), who);
        Call(screens, "AddScreen", level);
        for (int frame = 0; frame < 50; frame++)
            Call(engine, "Update", new GameTime(TimeSpan.Zero, TimeSpan.FromMilliseconds(10)));
        var bodies = new[] { "circle", "rectangle" }.Select(name => (Body)Get(Get(level, name), "body"));
        Console.WriteLine("speeds " + string.Join(" ", bodies.Select(body => (int)body.LinearVelocity.X)));
        Console.In.ReadToEnd();
        Environment.Exit(0);
    }

    static object Get(object owner, string field) {
        var type = owner.GetType();
        while (type.GetField(field, Any) == null) type = type.BaseType;
        return type.GetField(field, Any).GetValue(owner);
    }

    static object Call(object owner, string method, params object[] arguments) =>
        owner.GetType().GetMethod(method, Any).Invoke(owner, arguments);
}
