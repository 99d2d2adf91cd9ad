import java.io.IOException;
import java.net.URI;

/** Prints the answer to each URL, or "failed". */
public class Fetch {
    public static void main(String[] urls) {
        for (String url : urls) {
            try {
                var connection = URI.create(url).toURL().openConnection();
                connection.setRequestProperty("Authorization", "Bearer " + System.getenv("TOKEN"));
                connection.getInputStream().transferTo(System.out);
            } catch (IOException e) {
                System.out.println("failed");
            }
        }
    }
}
