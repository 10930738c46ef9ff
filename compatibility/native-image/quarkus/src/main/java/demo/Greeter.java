package demo;

import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;

@Path("/hello/{name}")
public class Greeter {
    @GET
    public String greet(@PathParam("name") String name) {
        return "Hello, " + name;
    }
}
