import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.api.java.JavaSparkContext;

/** Holder MIB FILE: its one executor keeps that much in its heap, and sleeps until the file exists. */
public class Holder {
    private static final List<byte[]> HELD = new ArrayList<>();

    public static void main(String[] args) throws InterruptedException {
        try (JavaSparkContext context = new JavaSparkContext()) {
            var once = context.parallelize(List.of(Integer.parseInt(args[0])), 1);
            once.foreach(mib -> {
                while (HELD.size() < mib) {
                    HELD.add(new byte[1 << 20]);
                }
            });
            System.out.println("asleep");
            while (!Files.exists(Path.of(args[1]))) {
                Thread.sleep(200);
            }
            // An executor that had been replaced would hold nothing.
            System.out.println("held " + once.map(mib -> HELD.size()).first());
        }
    }
}
