import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.client.DefaultKubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import org.apache.spark.SecurityManager;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.k8s.KubernetesConf;
import org.apache.spark.deploy.k8s.KubernetesDriverSpec;
import org.apache.spark.deploy.k8s.SparkPod;
import org.apache.spark.deploy.k8s.submit.JavaMainAppResource;
import org.apache.spark.deploy.k8s.submit.KubernetesDriverBuilder;
import org.apache.spark.deploy.k8s.submit.MainAppResource;
import org.apache.spark.deploy.k8s.submit.PythonMainAppResource;
import org.apache.spark.deploy.k8s.submit.RMainAppResource;
import org.apache.spark.resource.ResourceProfile$;
import org.apache.spark.scheduler.cluster.k8s.KubernetesExecutorBuilder;
import org.apache.spark.util.Utils;
import scala.Option;

/**
 * Has Spark's own builders make the pods of cluster-mode jobs. Reads one job a line, as JSON, and
 * prints it again with the results. It writes files in the working directory, and creates nothing
 * in the cluster.
 */
public class Oracle {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String APP_ID = "spark-oracle";
    private static final String RESOURCE_KEY = "(?i).*(memory|cores|cpus|resource\\.type).*";

    public static void main(String[] args) throws IOException {
        try (KubernetesClient client = new DefaultKubernetesClient()) {
            for (String line : new String(System.in.readAllBytes()).lines().toList()) {
                ObjectNode job = (ObjectNode) JSON.readTree(line);
                addResults(job, client);
                System.out.println(job);
            }
        }
    }

    private static void addResults(ObjectNode job, KubernetesClient client) throws IOException {
        SparkConf conf = new SparkConf(false)
            .set("spark.app.name", "oracle")
            .set("spark.kubernetes.container.image", "spark");
        job.get("conf").fields().forEachRemaining(e -> conf.set(e.getKey(), e.getValue().asText()));
        useTemplate(job, "driver", conf);
        useTemplate(job, "executor", conf);

        ObjectNode added = job.putObject("added");
        KubernetesDriverSpec driver;
        try {
            driver = buildDriver(conf, job.get("language").asText(), client);
        } catch (Exception rejection) {
            job.set("driver", describe(rejection));
            job.putObject("executor").put("error", "no driver");
            return;
        }
        job.set("driver", describe(driver.pod()));

        Map<String, String> properties = toJava(driver.systemProperties());
        properties.forEach((key, value) -> {
            if (key.matches(RESOURCE_KEY) && !value.equals(conf.get(key, null))) {
                added.put(key, value);
            }
        });

        SparkConf driverConf = asTheDriverReads(properties);
        // The properties name the path at which the driver's pod would mount the template.
        useTemplate(job, "executor", driverConf);
        try {
            job.set("executor", describe(buildExecutor(driverConf, client)));
        } catch (Exception rejection) {
            job.set("executor", describe(rejection));
        }
    }

    private static void useTemplate(JsonNode job, String role, SparkConf conf) throws IOException {
        JsonNode template = job.get(role + "_template");
        if (template != null) {
            Path file = Files.writeString(Path.of(role + ".yaml"), template.asText());
            conf.set("spark.kubernetes." + role + ".podTemplateFile", file.toAbsolutePath().toString());
        }
    }

    /** The settings reach the driver through a file, and reading it trims their values. */
    private static SparkConf asTheDriverReads(Map<String, String> settings) throws IOException {
        Properties properties = new Properties();
        properties.putAll(settings);
        Path file = Path.of("spark.properties");
        try (Writer writer = Files.newBufferedWriter(file)) {
            properties.store(writer, null);
        }
        SparkConf conf = new SparkConf(false);
        toJava(Utils.getPropertiesFromFile(file.toString())).forEach(conf::set);
        return conf;
    }

    private static KubernetesDriverSpec buildDriver(SparkConf conf, String language, KubernetesClient client) {
        MainAppResource application = switch (language) {
            case "java" -> new JavaMainAppResource(Option.apply("local:///job.jar"));
            case "python" -> new PythonMainAppResource("local:///job.py");
            case "r" -> new RMainAppResource("local:///job.R");
            default -> throw new AssertionError(language);
        };
        return new KubernetesDriverBuilder().buildFromFeatures(
            KubernetesConf.createDriverConf(
                conf.clone(), APP_ID, application, "Job", new String[0], Option.<String>empty()),
            client);
    }

    private static SparkPod buildExecutor(SparkConf conf, KubernetesClient client) {
        // Spark caches the default profile, and with it the previous job's sizes.
        ResourceProfile$.MODULE$.clearDefaultProfile();
        var profile = ResourceProfile$.MODULE$.getOrCreateDefaultProfile(conf);
        var security = new SecurityManager(conf, Option.empty(), SecurityManager.$lessinit$greater$default$3());
        var executor = KubernetesConf.createExecutorConf(conf, "1", APP_ID, Option.empty(), profile.id());
        return new KubernetesExecutorBuilder().buildFromFeatures(executor, security, client, profile).pod();
    }

    private static ObjectNode describe(SparkPod pod) {
        Container container = pod.container();
        ObjectNode result = JSON.createObjectNode();
        result.set("requests", describe(container.getResources().getRequests()));
        result.set("limits", describe(container.getResources().getLimits()));
        for (var variable : container.getEnv()) {
            switch (variable.getName()) {
                case "SPARK_EXECUTOR_CORES" -> result.put("cores_env", variable.getValue());
                case "SPARK_EXECUTOR_MEMORY" -> result.put("memory_env", variable.getValue());
                default -> { }
            }
        }
        long memoryVolumes = pod.pod().getSpec().getVolumes().stream()
            .filter(volume -> volume.getEmptyDir() != null && "Memory".equals(volume.getEmptyDir().getMedium()))
            .filter(volume -> container.getVolumeMounts().stream().anyMatch(m -> m.getName().equals(volume.getName())))
            .count();
        return result.put("memory_volumes", memoryVolumes);
    }

    private static JsonNode describe(Map<String, Quantity> resources) {
        return JSON.valueToTree(resources);
    }

    private static ObjectNode describe(Exception rejection) {
        String message = String.valueOf(rejection.getMessage()).replaceAll("\\s*\\n\\s*", " ");
        return JSON.createObjectNode().put("error", rejection.getClass().getSimpleName() + ": " + message);
    }

    private static Map<String, String> toJava(scala.collection.Map<String, String> map) {
        Map<String, String> result = new TreeMap<>();
        for (var entries = map.iterator(); entries.hasNext(); ) {
            var entry = entries.next();
            result.put(entry._1(), entry._2());
        }
        return result;
    }
}
