import java.util.Arrays;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.deploy.SparkSubmit;
import org.apache.spark.deploy.worker.WorkerArguments;

/** Asks Spark what it made of its arguments and variables. The first argument names the question. */
public class Probe {
    public static void main(String[] args) throws InterruptedException {
        String[] rest = Arrays.copyOfRange(args, 1, args.length);
        switch (args[0]) {
            // Runs another question as an application.
            case "submit" -> SparkSubmit.main(rest);
            case "off-heap" -> {
                SparkContext context = new SparkContext();
                System.out.println("answer " + context.env().memoryManager().maxOffHeapStorageMemory());
                context.stop();
            }
            case "executors" -> {
                new SparkContext();
                // Bounded, in case the test that should kill it has itself been killed.
                Thread.sleep(10 * 60 * 1000);
            }
            case "validate" -> new SparkConf().set(rest[0], rest[1]).validateSettings();
            case "worker" -> {
                WorkerArguments worker = new WorkerArguments(rest, new SparkConf());
                System.out.println("answer " + worker.cores() + " " + worker.memory());
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
