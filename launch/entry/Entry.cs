// The agents that the official game loads. They pass its sensors to a child process, which runs the graph,
// and play the moves that come back. protocol.py describes the lines, and build.py writes the class Built.
using System;
using System.Collections;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text;
using System.Threading;
using GeometryFriends;
using GeometryFriends.AI;
using GeometryFriends.AI.Interfaces;
using GeometryFriends.AI.Perceptions.Information;

namespace GeometryFriendsAgents {
    public class CircleAgent : AbstractCircleAgent {
        Run run;
        public override bool ImplementedAgent() => true;
        public override string AgentName() => "geofriends";
        public override void Setup(CountInformation counts, RectangleRepresentation r, CircleRepresentation c,
            ObstacleRepresentation[] black, ObstacleRepresentation[] green, ObstacleRepresentation[] yellow,
            CollectibleRepresentation[] diamonds, System.Drawing.Rectangle area, double limit) =>
            run = Run.Begin(new Sensors(c, r, diamonds), black, yellow, green, limit);
        public override void SensorsUpdated(int left, RectangleRepresentation r, CircleRepresentation c,
            CollectibleRepresentation[] diamonds) => run.Sense(Run.Circle, new Sensors(c, r, diamonds));
        public override Moves GetAction() => run.Move(Run.Circle);
        public override void Update(TimeSpan elapsed) => run.EndIfWon(Run.Circle);
        public override void EndGame(int caught, int seconds) => run.End(Run.Circle, caught);
        public override bool HasAgentGivenUp() => run.GivesUp(Run.Circle);
    }

    public class RectangleAgent : AbstractRectangleAgent {
        Run run;
        public override bool ImplementedAgent() => true;
        public override string AgentName() => "geofriends";
        // The game sets the circle up first, and the two share its run.
        public override void Setup(CountInformation counts, RectangleRepresentation r, CircleRepresentation c,
            ObstacleRepresentation[] black, ObstacleRepresentation[] green, ObstacleRepresentation[] yellow,
            CollectibleRepresentation[] diamonds, System.Drawing.Rectangle area, double limit) =>
            run = c.X > 0 && c.Y > 0 ? Run.Current : Run.Begin(new Sensors(c, r, diamonds), black, yellow, green, limit);
        public override void SensorsUpdated(int left, RectangleRepresentation r, CircleRepresentation c,
            CollectibleRepresentation[] diamonds) => run.Sense(Run.Rectangle, new Sensors(c, r, diamonds));
        public override Moves GetAction() => run.Move(Run.Rectangle);
        public override void Update(TimeSpan elapsed) => run.EndIfWon(Run.Rectangle);
        public override void EndGame(int caught, int seconds) => run.End(Run.Rectangle, caught);
        public override bool HasAgentGivenUp() => run.GivesUp(Run.Rectangle);
    }

    class Sensors {
        public readonly float[][] Bodies, Diamonds;

        public Sensors(CircleRepresentation circle, RectangleRepresentation rectangle, CollectibleRepresentation[] left) {
            Bodies = new[] { circle.ToArray(), rectangle.ToArray() };
            Diamonds = left.Select(each => each.ToArray()).ToArray();
        }

        public string Fields(bool[] present) => $"\"circle\":{Body(Run.Circle, present)},"
            + $"\"rectangle\":{Body(Run.Rectangle, present)},\"diamonds\":{Json.Table(Diamonds)}";

        string Body(int who, bool[] present) => present[who] ? Json.Row(Bodies[who]) : "null";
    }

    // Numbers have a decimal point in every locale.
    static class Json {
        public static string Number(float value) => value.ToString("R", CultureInfo.InvariantCulture);
        public static string Row(float[] row) => $"[{string.Join(",", row.Select(Number))}]";
        public static string Table(float[][] rows) => $"[{string.Join(",", rows.Select(Row))}]";
        public static string Boxes(ObstacleRepresentation[] boxes) =>
            Table(boxes.Select(box => new[] { box.X, box.Y, box.Width, box.Height }).ToArray());
    }

    // The game starts to play while another thread is still making its window. If the last level ends before
    // that is open, nothing ever closes it, and the game hangs. A level that is given up can end so soon.
    static class Window {
        const int PatienceSeconds = 30;

        public static void AwaitOpen() {
            var forms = AppDomain.CurrentDomain.GetAssemblies()
                .Select(each => each.GetType("System.Windows.Forms.Application")?.GetProperty("OpenForms"))
                .FirstOrDefault(each => each != null);
            if (forms != null)
                SpinWait.SpinUntil(() => ((ICollection)forms.GetValue(null, null)).Count > 0, PatienceSeconds * 1000);
        }
    }

    // The game's clock, in frames of 10 ms. A tick of the game, which has one move, is one frame unless
    // --speed or --disable-fixed-time-step is given. The game tells agents of neither, hence the reflection.
    class Clock {
        const double FrameMs = 10, LongestTickMs = 500;
        public readonly float Speed = Setting("GeometryFriends.Levels.Level", "GameSpeed", 1f);
        readonly bool isFixed = Setting("GeometryFriends.Program", "HasFixedTimeStep", true);
        readonly Stopwatch sinceTick = Stopwatch.StartNew();
        double now, length;  // of the last tick

        // The frame at which the last tick began, or a later one will.
        public int Frame(int ticksOn = 0) => (int)Math.Round(now + ticksOn * length);

        public void Tick() {
            now += length;
            length = Speed * (isFixed ? 1 : Math.Min(sinceTick.Elapsed.TotalMilliseconds, LongestTickMs) / FrameMs);
            sinceTick.Restart();
        }

        static T Setting<T>(string type, string name, T usual) =>
            (T)(typeof(Moves).Assembly.GetType(type)?.GetProperty(name)?.GetValue(null, null) ?? usual);
    }

    // One level. In each tick the game queues the sensors to its thread pool, steps, and asks for a move.
    // So a move is one tick late if it answers those very sensors, and Move waits a little for that.
    class Run {
        public const int Circle = 0, Rectangle = 1;
        const int SetupSeconds = 120;
        const int MaxUnanswered = 100;  // ticks; more could fill the pipe, which would stop the game
        const int MaxSilence = 1000;  // ticks

        static readonly string[] Arguments = Environment.GetCommandLineArgs();
        static readonly bool HasLevelOption = Arguments.Intersect(new[] { "-s", "-st", "-stn", "-l" }).Any();
        static readonly bool HasMenu = !HasLevelOption && !Arguments.Contains("--batch-simulator");
        public static readonly object Gate = new object();
        public static Run Current;
        static Graph graph;

        readonly int number = Current == null ? 1 : Current.number + 1;
        readonly int[] asked = { 0, 0 }, answered = { -1, -1 };  // ticks and frames, by character
        readonly Moves[] moves = new Moves[2];
        readonly bool[] fresh = new bool[2], played = new bool[2];
        readonly Stopwatch waited = new Stopwatch();
        readonly Clock clock = new Clock();
        Sensors[] sensed;
        bool[] present;
        string setup;
        int diamonds, tick = -1, frame, inTime;
        bool started, over;

        bool HasFailed => started && graph.Failure != null;

        public static Run Begin(Sensors start, ObstacleRepresentation[] black, ObstacleRepresentation[] yellow,
            ObstacleRepresentation[] green, double limit) {
            var present = start.Bodies.Select(body => body[0] > 0 && body[1] > 0).ToArray();
            var run = new Run { present = present, sensed = new[] { start, start }, diamonds = start.Diamonds.Length };
            run.setup = $"{{\"type\":\"setup\",\"run\":{run.number},{start.Fields(present)},"
                + $"\"time_limit\":{(double.IsInfinity(limit) ? "null" : Json.Number((float)limit))},"
                + $"\"speed\":{Json.Number(run.clock.Speed)},"
                + $"\"black\":{Json.Boxes(black)},\"yellow\":{Json.Boxes(yellow)},\"green\":{Json.Boxes(green)}}}";
            lock (Gate) {
                if (Current != null) Current.over = true;
                Current = run;
            }
            // From the menu, a person may play either character. The game sets up both agents all the same,
            // and shows which of them play only by calling them in the first tick.
            if (!HasMenu) {
                present.CopyTo(run.played, 0);
                run.Start();
            }
            return run;
        }

        void Start() {
            var setting = Stopwatch.StartNew();
            var role = !played[Rectangle] ? "circle" : !played[Circle] ? "rectangle" : "both";
            if (graph == null || graph.Role != role || graph.Failure != null) {
                graph?.Close();
                graph = new Graph(role);
            }
            if (number == 1 && !HasMenu) Window.AwaitOpen();
            lock (Gate) {
                started = true;
                waited.Restart();
                graph.Send(setup);
                // The game's clock stands still meanwhile, so the first plan costs nothing.
                if (!Await(() => answered.Where((_, who) => played[who]).Min() == 0, SetupSeconds * 1000))
                    graph.Fail($"the graph made no first move in {SetupSeconds} s");
                else Log.LogInformation($"geofriends: ready after {Json.Number(setting.ElapsedMilliseconds / 100 / 10f)} s");
            }
        }

        // The game asks this of each agent that plays, before it asks any for a move.
        // Giving up a level that was chosen from the menu would leave the game with no screen at all.
        public bool GivesUp(int who) {
            played[who] = true;
            return HasFailed && HasLevelOption;
        }

        public void Sense(int who, Sensors sensors) {
            lock (Gate) {
                sensed[who] = sensors;
                fresh[who] = played[who] = true;
                Monitor.PulseAll(Gate);
            }
        }

        // Compiling does not count towards the time for the first move.
        public void Excuse() {
            if (tick < 0) waited.Restart();
        }

        public void Hear(int run, int who, int frame, Moves move) {
            if (run != number) return;
            answered[who] = frame;
            moves[who] = move;
        }

        // With no answer in time, the last move is played again.
        public Moves Move(int who) {
            played[who] = true;
            if (!started) Start();
            lock (Gate) {
                if (over || HasFailed) return Moves.NO_ACTION;
                double silence = (frame - answered[who]) / Math.Max(1, clock.Speed);
                if (asked[who]++ > tick) {  // the first character to be asked reports for both
                    tick++;
                    clock.Tick();
                    waited.Restart();
                    if (Await(() => fresh[who], Built.Wait) && clock.Frame() > frame && silence < MaxUnanswered)
                        graph.Send($"{{\"type\":\"frame\",\"frame\":{clock.Frame()},{sensed[who].Fields(present)}}}");
                    frame = clock.Frame();
                }
                if (Await(() => answered[who] >= frame, Built.Wait)) inTime++;
                if (silence > MaxSilence) graph.Fail($"the graph has made no move for {MaxSilence} frames");
                fresh[who] = false;
                return moves[who];
            }
        }

        // In a level that was chosen from the menu, the game never calls EndGame.
        public void EndIfWon(int who) {
            lock (Gate) if (sensed[who].Diamonds.Length == 0) Finish(who, clock.Frame(1), diamonds);
        }

        // The game has stepped twice since the last sensors that it asked a move for.
        public void End(int who, int caught) {
            lock (Gate) Finish(who, clock.Frame(2), caught);
        }

        void Finish(int who, int lastFrame, int caught) {
            if (!started || over || HasFailed) return;
            over = true;
            graph.Send($"{{\"type\":\"end\",\"frame\":{lastFrame},\"caught\":{caught},{sensed[who].Fields(present)}}}");
            Log.LogInformation($"geofriends: {inTime} of {asked.Sum()} moves were in time");
        }

        bool Await(Func<bool> condition, double milliseconds) {
            while (!condition()) {
                var left = milliseconds - waited.Elapsed.TotalMilliseconds;
                if (left <= 0 || HasFailed) return false;
                Monitor.Wait(Gate, (int)Math.Ceiling(left));
            }
            return true;
        }
    }

    // The child process. It ends when its input closes, which the end of the game does however it comes.
    class Graph {
        const string Advice = Built.Folder != "" ? "the zip must be whole, and made for this kind of machine"
            : "run `gf entry` again, or set GF_PYTHON to a Python that has geofriends";
        public readonly string Role;
        public volatile string Failure;
        static readonly bool HasOwnPython = Built.Folder != "";
        readonly string python = HasOwnPython ? InGame(Built.Python)
            : Environment.GetEnvironmentVariable("GF_PYTHON") ?? Built.Python;
        readonly Process process;

        public Graph(string role) {
            Role = role;
            try {
                var start = new ProcessStartInfo(python, $"-P -m {Built.Module} {role}") {
                    UseShellExecute = false, RedirectStandardInput = true, RedirectStandardOutput = true,
                    StandardOutputEncoding = Encoding.UTF8,
                };
                if (HasOwnPython) {  // no setting of another Python on this machine applies to it
                    start.WorkingDirectory = InGame(Built.Folder);
                    foreach (string name in Environment.GetEnvironmentVariables().Keys)
                        if (name.StartsWith("PYTHON")) start.EnvironmentVariables.Remove(name);
                    start.EnvironmentVariables["PYTHONNOUSERSITE"] = "1";
                }
                process = Process.Start(start);
            } catch (Exception) {
                Fail($"cannot run {python}; {Advice}");
                return;
            }
            Send(Built.Entry);
            new Thread(Listen) { IsBackground = true }.Start();
        }

        static string InGame(string path) => Path.GetFullPath(Path.Combine(AppDomain.CurrentDomain.BaseDirectory, path));

        public void Send(string line) {
            if (Failure != null) return;
            try {
                process.StandardInput.Write(line + "\n");
            } catch (IOException) {}  // Listen reports the death
        }

        public void Fail(string cause) {
            lock (Run.Gate) {
                if (Failure == null) Log.LogError("geofriends: " + (Failure = cause));
                Monitor.PulseAll(Run.Gate);
            }
        }

        public void Close() {
            Failure = "closed";
            try {
                process?.StandardInput.Close();
            } catch (IOException) {}
            process?.WaitForExit(10000);  // its nodes' names must be free for the next
        }

        void Listen() {
            for (string line; (line = process.StandardOutput.ReadLine()) != null;) {
                var words = line.Split(' ');
                if (words[0] == "error") Fail(line.Substring("error ".Length));
                if (words[0] == "compiling") lock (Run.Gate) Run.Current.Excuse();
                if (words[0] != "move") continue;
                lock (Run.Gate) {
                    int who = words[3] == "circle" ? Run.Circle : Run.Rectangle;
                    Run.Current.Hear(int.Parse(words[1]), who, int.Parse(words[2]), (Moves)int.Parse(words[4]));
                    Monitor.PulseAll(Run.Gate);
                }
            }
            Fail($"{python} has ended; {Advice}");
        }
    }
}
