import org.apache.spark.SparkContext;

/** An application that asks for its executors and then waits to be killed. */
public class IdleDriver {
    public static void main(String[] args) throws InterruptedException {
        SparkContext context = new SparkContext();
        // Bounded, in case the test that should kill it has itself been killed.
        Thread.sleep(10 * 60 * 1000);
        context.stop();
    }
}
